#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "config/catalog.h"
#include "frame/session.h"

#include <string.h>

typedef struct {
    const char *file; /* What gives such a project away. */
    const char *build, *test;
} Style;

static const Style styles[] = {
    {"build.sh", "bash build.sh", NULL},
    {"CMakeLists.txt",
     "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build --parallel "
     "\"$(nproc)\"",
     "ctest --test-dir build --output-on-failure --no-tests=error"},
    {"Makefile", "make -j \"$(nproc)\"", "make test"},
    {"setup.py", "python3 setup.py build_ext --inplace", "python3 -m pytest"},
    {"pyproject.toml", NULL, "python3 -m pytest"},
    {NULL, NULL, NULL},
};

static const Style *find_style(const char *top) {
    const Style *style = styles;
    for (; style->file; style++) {
        g_autofree char *path = g_build_filename(top, style->file, NULL);
        if (file_exists(path))
            break;
    }
    return style;
}

/* A task with no known command is written as a comment, to be filled in. */
static cJSON *add_task(cJSON *parent, const char *name, const char *command, const char *example) {
    g_autofree char *key = g_strconcat(command ? "" : "_", name, NULL);
    cJSON *task = cJSON_AddObjectToObject(parent, key);
    json_set_text(task, "command", command ? command : example);
    return task;
}

static char *starter(const char *name, const char *top) {
    const Style *style = find_style(top);
    g_autoptr(cJSON) config = cJSON_CreateObject();
    json_set_text(config, "_note",
                  "Keys that start with _ are comments. Remove the _ to turn a task on.");
    json_set_text(config, "name", name);
    json_set_text(config, "repo_path", top);
    cJSON_AddNumberToObject(add_task(config, "build", style->build, "bash build.sh"), "timeout",
                            3600);
    cJSON *tests = cJSON_AddObjectToObject(config, "tests");
    add_task(tests, "accuracy", style->test, "bash run_tests.sh {op_name}");
    cJSON *result = cJSON_AddObjectToObject(
        add_task(tests, "performance", NULL, "bash run_bench.sh"), "result");
    json_set_text(result, "type", "stdout");
    json_set_text(result, "pattern", "(?P<op>\\w+): (?P<value>[-+0-9.eE]+) us");
    json_set_text(result, "unit", "us");
    g_autofree char *text = json_print(config, TRUE);
    return g_strconcat(text, "\n", NULL);
}

static gboolean write_config(Cli *cli, const char *top, GError **error) {
    g_autofree char *name =
        cli_operand(cli, 0) ? g_strdup(cli_operand(cli, 0)) : g_path_get_basename(top);
    if (!text_is_file_name(name))
        return fail(error, ERROR_USAGE,
                    "'%s' cannot be a config's name; give another: forge init NAME", name);
    g_autofree char *twin = catalog_find(cli->host, cli_flag(cli, FLAG_CONFIG_DIR), name, NULL);
    /* The last folder is the one that is searched from anywhere, and lies outside the checkout. */
    g_autoptr(GPtrArray) folders = catalog_folders(cli->host, cli_flag(cli, FLAG_CONFIG_DIR));
    g_autofree char *path =
        g_strdup_printf("%s/%s.json", (const char *)folders->pdata[folders->len - 1], name);
    if (twin || file_exists(path))
        return fail(error, ERROR_USAGE,
                    "%s exists already; edit it, or give another name: forge init NAME",
                    twin ? twin : path);
    g_autofree char *text = starter(name, top);
    if (!file_write(path, text, strlen(text), WRITE_DURABLE, error))
        return FALSE;
    json_set_text(cli->document, "repo", name);
    json_set_text(cli->document, "file", path);
    g_autofree char *word = text_shell_quote(name);
    screen_say(cli->screen, SAY_GOOD, "Wrote %s", path);
    screen_say(cli->screen, SAY_INFO,
               "Check its commands, then try:\n  forge doctor %s\n  forge run %s -t acc", word,
               word);
    return TRUE;
}

static gboolean run(Cli *cli, GError **error) {
    g_autofree char *here = g_get_current_dir();
    Workspace *workspace = workspace_new(cli->host, here, TREE_USER);
    gboolean written = workspace->is_git
                           ? write_config(cli, workspace->top, error)
                           : fail(error, ERROR_USAGE, "%s is not in a git repository", here);
    workspace_free(workspace);
    return written;
}

const Command command_init = {
    .name = "init",
    .operands = "[NAME]",
    .summary = "Write a starter config for the current repository",
    .examples = "init\ninit my_ops --config-dir configs",
    .run = run,
};
