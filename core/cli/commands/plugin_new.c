#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "frame/cli.h"
#include "host/plugin.h"

#include <fcntl.h>
#include <string.h>

/* The name stands in a file name, a CMake target and a C string. */
static gboolean check_name(const char *name, GError **error) {
    return (g_ascii_isalnum(*name) &&
            !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-")]) ||
           fail(error, ERROR_USAGE,
                "'%s' cannot name a plugin: use letters and digits, with _ or - between them",
                name);
}

static gboolean check_kind(const char *kind, GError **error) {
    g_autoptr(GPtrArray) kinds = g_ptr_array_new();
    for (PluginKind each = 0; each < KIND_COUNT; each++)
        g_ptr_array_add(kinds, (char *)plugin_kind_name(each));
    g_autofree char *offer = text_offer(kind, "the kinds are", kinds);
    return strings_contain(kinds, kind) ||
           fail(error, ERROR_USAGE, "unknown kind '%s'%s", kind, offer);
}

/* Adds a folder's files to `files`, by name. One that is there already is continued. */
static gboolean read_templates(const char *folder, cJSON *files, GError **error) {
    g_autoptr(GPtrArray) names = file_list(folder);
    EACH (char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autofree char *text = NULL;
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            continue;
        if (!g_file_get_contents(path, &text, NULL, error))
            return FALSE;
        g_autofree char *whole = g_strconcat(json_text(files, name, ""), text, NULL);
        json_set_text(files, name, whole);
    }
    return names->len || fail(error, ERROR_BROKEN, "the templates are missing from %s", folder);
}

/* These are the user's sources, so unlike forge's state they follow the umask. */
static gboolean write_source(const Cli *cli, const char *path, const char *template,
                             GError **error) {
    g_autoptr(GString) text = g_string_new(template);
    g_string_replace(text, "@KIND@", cli_operand(cli, 0), 0);
    g_string_replace(text, "@NAME@", cli_operand(cli, 1), 0);
    g_string_replace(text, "@ABI@", G_STRINGIFY(FORGE_ABI_MAJOR) "." G_STRINGIFY(FORGE_ABI_MINOR),
                     0);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (fd >= 0 && fd_write(fd, text->str, text->len)) ||
           fail_errno(error, "cannot write %s", path);
}

static gboolean write_sources(Cli *cli, const char *folder, const cJSON *files, GError **error) {
    if (!*folder || (file_exists(folder) && !g_file_test(folder, G_FILE_TEST_IS_DIR)))
        return fail(error, ERROR_USAGE, "'%s' is not a folder", folder);
    g_autoptr(GPtrArray) paths = strings_new();
    for (const cJSON *file = files->child; file; file = file->next) {
        char *path = g_build_filename(folder, file->string, NULL);
        g_ptr_array_add(paths, path);
        if (file_exists(path))
            return fail(error, ERROR_USAGE, "%s already exists; nothing was written", path);
    }
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail_errno(error, "cannot create %s", folder);
    guint index = 0;
    for (const cJSON *file = files->child; file; file = file->next, index++) {
        if (!write_source(cli, paths->pdata[index], file->valuestring, error))
            return FALSE;
        screen_say(cli->screen, SAY_INFO, "Wrote %s", (char *)paths->pdata[index]);
    }
    json_set(cli->document, "files", json_from_strings(paths));
    return TRUE;
}

static gboolean run(Cli *cli, GError **error) {
    const char *kind = cli_operand(cli, 0), *folder = cli_operand(cli, 2);
    g_autofree char *common = g_build_filename(cli->host->lib_dir, "template", NULL);
    g_autofree char *own = g_build_filename(common, kind, NULL);
    g_autoptr(cJSON) files = cJSON_CreateObject();
    if (!check_kind(kind, error) || !check_name(cli_operand(cli, 1), error) ||
        !read_templates(common, files, error) || !read_templates(own, files, error) ||
        !write_sources(cli, folder, files, error))
        return FALSE;
    g_autofree char *prefix = g_canonicalize_filename("../..", cli->host->lib_dir);
    g_autofree char *prefix_word = text_shell_quote(prefix);
    g_autofree char *folder_word = text_shell_quote(folder);
    screen_say(cli->screen, SAY_INFO,
               "\nBuild and test it:\n  cd %s\n  cmake -S . -B build -DCMAKE_PREFIX_PATH=%s\n"
               "  cmake --build build\n  (cd build && ctest --output-on-failure)",
               folder_word, prefix_word);
    return TRUE;
}

const Command command_plugin_new = {
    .name = "plugin new",
    .operands = "KIND NAME DIR",
    .summary = "Write a working runner, extractor, store or bisect plugin",
    .examples = "plugin new extractor mylog ./mylog\nplugin new runner board ~/src/forge-board",
    .run = run,
};
