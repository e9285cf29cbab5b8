#include "names.h"

#include "base/list.h"
#include "config/catalog.h"
#include "daemon/queue.h"
#include "suite/cases.h"
#include "workspace/git.h"

#include <string.h>

static void add(Asker *asker, const char *word, const char *description) {
    string_map_set(asker->offer->words, word, description);
}

static const char *operand(const Asker *asker, guint index) {
    const GPtrArray *operands = asker->arguments->operands;
    return index < operands->len ? operands->pdata[index] : "";
}

/* The shell has not yet expanded the ~ or $NAME with which a path may start. NULL stays NULL. */
static char *expand_start(const char *path) {
    if (!path || (*path != '~' && *path != '$') || file_exists(path))
        return g_strdup(path);
    size_t length = strcspn(path, "/");
    g_autofree char *name = g_strstrip(g_strdelimit(g_strndup(path, length), "${}", ' '));
    const char *value = g_str_equal(name, "~") ? g_get_home_dir() : g_getenv(name);
    return value ? g_strconcat(value, path + length, NULL) : g_strdup(path);
}

static char *config_folder(const Asker *asker) {
    return expand_start(flag_text(asker->arguments, FLAG_CONFIG_DIR));
}

static Config *load_config(const Asker *asker) {
    g_autofree char *folder = config_folder(asker);
    g_autofree char *repo = expand_start(operand(asker, 0));
    g_autofree char *file = catalog_find(asker->host, folder, repo, NULL);
    return file ? config_load(asker->host, file, NULL) : NULL;
}

static void files(Asker *asker) {
    asker->offer->kind = OFFER_FILES;
}

static void folders(Asker *asker) {
    asker->offer->kind = OFFER_FOLDERS;
}

static void repositories(Asker *asker) {
    const char *typed = asker->offer->typed;
    if (strchr(typed, '/') || *typed == '.' || *typed == '~') {
        files(asker);
        return;
    }
    g_autofree char *folder = config_folder(asker);
    g_autoptr(GPtrArray) paths = catalog_files(asker->host, folder, NULL);
    for (guint i = 0; paths && i < paths->len; i++) {
        g_autofree char *stem = catalog_stem(paths->pdata[i]);
        add(asker, stem, "");
    }
}

static void tasks(Asker *asker, const Config *config) {
    EACH (Task, task, config->tasks)
        add(asker, task->name, "");
}

static void test_types(Asker *asker, const Config *config) {
    EACH (Task, task, config->tasks)
        if (task->role == TASK_TEST ||
            (task->role == TASK_BUILD && g_str_equal(asker->command->name, "bisect")))
            add(asker, task->type, "");
}

static void workflows(Asker *asker, const Config *config) {
    EACH (Workflow, workflow, config->workflows)
        add(asker, workflow->name, "");
}

static void steps(Asker *asker, const Config *config) {
    gboolean named = strstr(asker->command->operands, "TASK") != NULL;
    const Task *task = config_task(config, named ? operand(asker, 1) : "build", NULL);
    if (task)
        EACH (Step, step, task->steps)
            add(asker, step->name, "");
}

static void add_key(Asker *asker, const char *key, const char *description) {
    g_autofree char *word = g_strconcat(key, "=", NULL);
    asker->offer->kind = OFFER_KEYS;
    if (!key_is_comment(key))
        add(asker, word, description);
}

/* Their values may be secret, so they are no description. */
static void variables(Asker *asker, const Config *config) {
    const cJSON *variable = NULL;
    cJSON_ArrayForEach (variable, config->vars)
        add_key(asker, variable->string, "");
}

static void revisions(Asker *asker, const Config *config) {
    g_autoptr(Processes) processes = processes_new(asker->host);
    g_autofree char *names = git_line((Git){processes, config->repo_path, asker->host},
                                      ARGS("for-each-ref", "--format=%(refname:lstrip=2)",
                                           "refs/heads", "refs/tags", "refs/remotes"),
                                      NULL);
    if (!names)
        return;
    add(asker, "HEAD", "");
    for (char *rest = names; rest;)
        add(asker, strsep(&rest, "\n"), "");
}

static void each_case(Asker *asker, const Config *config, void (*visit)(Asker *, const Case *)) {
    g_autoptr(GPtrArray) paths = cases_find_files(config, config->repo_path, NULL);
    g_autoptr(Cases) cases = paths ? cases_read(config, paths, NULL) : NULL;
    if (cases)
        EACH (Case, item, cases->cases)
            visit(asker, item);
}

static void add_suite(Asker *asker, const Case *item) {
    add(asker, item->definition->suite, "");
}

static void add_case(Asker *asker, const Case *item) {
    add(asker, item->id, "");
}

static void add_tags(Asker *asker, const Case *item) {
    EACH (char, tag, item->definition->tags)
        add(asker, tag, "");
}

/* Their files' names tell, so none is loaded. KIND_COUNT is for all kinds. */
static void add_plugins(Asker *asker, PluginKind kind) {
    g_autoptr(GPtrArray) names = plugin_names(asker->host, kind);
    EACH (char, name, names)
        add(asker, name, "");
}

static void plugins(Asker *asker) {
    add_plugins(asker, KIND_COUNT);
}

static void extractors(Asker *asker) {
    add_plugins(asker, KIND_EXTRACTOR);
}

static void stores(Asker *asker) {
    add_plugins(asker, KIND_STORE);
}

static void strategies(Asker *asker) {
    add_plugins(asker, KIND_BISECT);
}

static void plugin_kinds(Asker *asker) {
    for (PluginKind kind = 0; kind < KIND_COUNT; kind++)
        add(asker, plugin_kind_name(kind), "");
}

static void shells(Asker *asker) {
    add(asker, "bash", "");
    add(asker, "zsh", "");
}

static void schemas(Asker *asker) {
    add(asker, "config", "");
    add(asker, "suite", "");
}

static void extractor_options(Asker *asker) {
    const Plugin *plugin = plugin_find(asker->host, KIND_EXTRACTOR, operand(asker, 0), NULL);
    for (const forge_option *option = plugin ? plugin->options : NULL; option && option->name;
         option++)
        add_key(asker, option->name, option->help ? option->help : "");
}

/* Only `task show` is of much use on a task that is over. */
static void task_ids(Asker *asker) {
    gboolean over = g_str_equal(asker->command->name, "task show");
    g_autoptr(cJSON) list = queue_list(asker->host, TRUE, over, TRUE);
    for (const cJSON *task = list->child; task; task = task->next)
        add(asker, json_text(task, "id", ""), json_text(task, "command", ""));
}

typedef struct {
    const char *value;   /* What help calls it. */
    const char *command; /* If set, only for the commands whose name starts so. */
    Flag flag;           /* If set, only for this flag. */
    /* One of these three. The last two read the config that the first operand names. */
    void (*plain)(Asker *asker);
    void (*of_config)(Asker *asker, const Config *config);
    void (*of_case)(Asker *asker, const Case *item);
} Rule;

/* The first that fits is taken. A new command or flag that uses these words needs no rule. */
static const Rule rules[] = {
    {"REPO", .plain = repositories},
    {"TASK", .of_config = tasks},
    {"WORKFLOW", .of_config = workflows},
    {"TYPE", .flag = FLAG_TYPE, .of_config = test_types},
    {"TYPE", "extract", .plain = extractors},
    {"REV", .of_config = revisions},
    {"A", .of_config = revisions},
    {"B", .of_config = revisions},
    {"NAME", .flag = FLAG_STEP, .of_config = steps},
    {"NAME", .flag = FLAG_STRATEGY, .plain = strategies},
    {"NAME", "plugin show", .plain = plugins},
    {"KIND", .plain = plugin_kinds},
    {"SHELL", .plain = shells},
    {"FORMAT", "schema", .plain = schemas},
    {"SPEC", .flag = FLAG_TO, .plain = stores},
    {"SUITE", .of_case = add_suite},
    {"GLOB", .flag = FLAG_CASE, .of_case = add_case},
    {"TAG", .of_case = add_tags},
    {"KEY=VALUE", .flag = FLAG_ARG, .of_config = variables},
    {"KEY=VALUE", "extract", FLAG_SET, .plain = extractor_options},
    {"ID", .flag = FLAG_CORRELATION_ID},
    {"ID", "task ", .plain = task_ids},
    {"FILE", .plain = files},
    {"SAMPLE", .plain = files},
    {"PATH", .plain = files},
    {"DIR", .plain = folders},
};

static gboolean fits(const Rule *rule, const Asker *asker, Flag flag, const char *value) {
    return g_str_equal(rule->value, value) && (!rule->flag || rule->flag == flag) &&
           (!rule->command ||
            (asker->command && g_str_has_prefix(asker->command->name, rule->command)));
}

static void follow(const Rule *rule, Asker *asker) {
    if (rule->plain)
        rule->plain(asker);
    g_autoptr(Config) config = rule->of_config || rule->of_case ? load_config(asker) : NULL;
    if (config && rule->of_config)
        rule->of_config(asker, config);
    else if (config)
        each_case(asker, config, rule->of_case);
}

void names_offer(Asker *asker, Flag flag, const char *value) {
    for (const Rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++)
        if (fits(rule, asker, flag, value)) {
            follow(rule, asker);
            return;
        }
    g_auto(GStrv) choices = g_strsplit(g_ascii_islower(*value) ? value : "", "|", -1);
    for (char **choice = choices; *choice; choice++)
        add(asker, *choice, "");
}
