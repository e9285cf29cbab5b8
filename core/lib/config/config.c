#include "config/config.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/list.h"
#include "base/text.h"
#include "config/document.h"
#include "config/keys.h"
#include "results/extract.h"

static const cJSON *first_member(const cJSON *root, const char *section) {
    const cJSON *object = json_get(root, section);
    return cJSON_IsObject(object) ? object->child : NULL;
}

static void check_file_name(Config *config, const cJSON *node, const char *path, const char *name) {
    if (!text_is_file_name(name))
        problems_add(config->problems, node, path, "'%s' " TEXT_FILE_NAME_RULE, name);
}

static void add_task(Config *config, const cJSON *node, const char *section, const char *prefix) {
    g_autofree char *path = key_path(section, node->string);
    g_autofree char *name = g_strconcat(prefix, node->string, NULL);
    if (key_is_comment(node->string) || cJSON_IsNull(node) ||
        !option_check(config->problems, path, node, &(forge_option){.type = OPTION_OBJECT}))
        return;
    check_file_name(config, node, path, node->string);
    const Task *twin = config_task(config, name, NULL);
    if (twin && !g_str_equal(twin->path, path))
        problems_add(config->problems, node, path, "%s is already the task '%s'", twin->path, name);
    Task *task = task_read(config->root, node, name, path, config->problems);
    g_ptr_array_add(config->tasks, task);
    if (!twin)
        g_hash_table_insert(config->tasks_by_name, task->name, task);
}

static void read_tasks(Config *config) {
    if (json_get(config->root, "build"))
        add_task(config, json_get(config->root, "build"), "", "");
    for (const cJSON *node = first_member(config->root, "tests"); node; node = node->next)
        if (!g_str_equal(node->string, "source_env"))
            add_task(config, node, "tests", "test_");
        else if (!cJSON_IsNull(node))
            option_check(config->problems, "tests.source_env", node,
                         option_find(top_keys, "source_env"));
    for (const cJSON *node = first_member(config->root, "tasks"); node; node = node->next)
        add_task(config, node, "tasks", "");
}

static void workflow_free(gpointer data) {
    Workflow *workflow = data;
    g_free(workflow->name);
    g_ptr_array_unref(workflow->tasks);
    g_free(workflow);
}

/* NULL unless the name is "suite" or "suite:NAME". */
static const Task *suite_task(Config *config, const char *name) {
    const char *rest = g_str_has_prefix(name, SUITE_TASK) ? name + strlen(SUITE_TASK) : "-";
    if (*rest && *rest != ':')
        return NULL;
    Task *task = task_for_suite(rest + (*rest != '\0'));
    g_ptr_array_add(config->suite_tasks, task);
    return task;
}

static void add_workflow(Config *config, const cJSON *node) {
    g_autofree char *path = key_path("workflows", node->string);
    const forge_option key[] = {{.name = node->string, .type = FORGE_OPTION_LIST}, {0}};
    if (key_is_comment(node->string) || !option_check(config->problems, path, node, key))
        return;
    Workflow *workflow = g_new(Workflow, 1);
    *workflow = (Workflow){g_strdup(node->string), g_ptr_array_new()};
    g_ptr_array_add(config->workflows, workflow);
    g_autoptr(GPtrArray) names =
        option_list(key, json_get(config->root, "workflows"), node->string);
    if (!names->len)
        problems_add(config->problems, node, path, "the list of tasks is empty");
    size_t steps = 0;
    EACH (char, name, names) {
        g_autoptr(GError) error = NULL;
        const Task *task = config_task(config, name, NULL);
        task = task ? task : suite_task(config, name);
        steps += task ? MAX(task->steps->len, 1) : 1;
        if (!problems_limit(config->problems, node, path, steps, LIMIT_STEPS, "steps"))
            return;
        if (task)
            g_ptr_array_add(workflow->tasks, (Task *)task);
        else if (!problems_are_full(config->problems) && !config_task(config, name, &error))
            problems_add(config->problems, node, path, "%s", error->message);
    }
}

static void read_bisect(Config *config) {
    const cJSON *section =
        options_section(config->problems, "", config->root, "bisect", bisect_keys);
    config->bisect = (BisectConfig){
        .strategy = plugin_use_read(section, "bisect", "strategy",
                                    option_text(bisect_keys, NULL, "strategy")),
        .build_before_test = option_flag(bisect_keys, section, "build_before_test"),
        .regression = option_number(bisect_keys, section, "regression"),
        .threshold = option_number(bisect_keys, section, "threshold"),
        .build_cost = option_number(bisect_keys, section, "build_cost"),
        .confidence = option_number(bisect_keys, section, "confidence"),
        .max_tests = option_count(bisect_keys, section, "max_tests"),
        .paths = option_list(bisect_keys, section, "paths"),
    };
    if (config->bisect.confidence < 0.5 || config->bisect.confidence >= 1)
        problems_add(config->problems, json_get(section, "confidence"), "bisect.confidence",
                     "expected a probability from 0.5 to below 1, such as 0.99");
}

static char *beside_file(const char *file, const char *written) {
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *base = g_canonicalize_filename(folder, NULL);
    const char *in_home = path_below("~", written);
    g_autofree char *path =
        g_strconcat(in_home ? g_get_home_dir() : "", in_home ? in_home : written, NULL);
    return g_canonicalize_filename(path, base);
}

static void read_suite_settings(Config *config, const Host *host) {
    config->suites = option_list(top_keys, config->root, "suites");
    const cJSON *policy =
        options_section(config->problems, "", config->root, "policy", policy_keys);
    config->policy =
        (Policy){.required_suites = option_list(policy_keys, policy, "required_suites"),
                 .allow_flake = option_list(policy_keys, policy, "allow_flake"),
                 .max_retries = option_count(policy_keys, policy, "max_retries"),
                 .flake_window = option_count(policy_keys, policy, "flake_window"),
                 .flake_min_runs = option_count(policy_keys, policy, "flake_min_runs"),
                 .retry_delay = option_number(policy_keys, policy, "retry_delay"),
                 .flake_rate = option_number(policy_keys, policy, "flake_rate")};
    if (config->policy.flake_rate > 1)
        problems_add(config->problems, json_get(policy, "flake_rate"), "policy.flake_rate",
                     "expected a share from 0 to 1, such as 0.3");
    if (config->policy.flake_window && config->policy.flake_window < config->policy.flake_min_runs)
        problems_add(config->problems, policy, "policy.flake_window",
                     "it is below flake_min_runs, so every case would stay too_new");
    const cJSON *archive =
        options_section(config->problems, "", config->root, "archive", archive_keys);
    const char *dir = option_text(archive_keys, archive, "dir");
    config->archive = (ArchiveConfig){
        dir ? beside_file(config->file, dir) : g_build_filename(host->home, "artifacts", NULL),
        option_count(archive_keys, archive, "keep_days"),
        option_number(archive_keys, archive, "max_fixture_mb") * (1 << 20)};
}

static void read_devices(Config *config) {
    const cJSON *section =
        options_section(config->problems, "", config->root, "devices", device_keys);
    config->devices = (Devices){
        option_list(device_keys, section, "ids"), option_text(device_keys, section, "env"),
        beside_file(config->file, option_text(device_keys, section, "lock_dir"))};
    if (json_get(section, "ids") && !config->devices.ids->len)
        problems_add(config->problems, section, "devices.ids", "the list is empty");
    EACH (char, id, config->devices.ids) {
        check_file_name(config, section, "devices.ids", id);
        if (strchr(id, ','))
            problems_add(config->problems, section, "devices.ids",
                         "'%s' is several cards; give each as an element of a list", id);
    }
}

static void read_config(Config *config, const Host *host) {
    const cJSON *root = config->root;
    options_check(config->problems, "", root, (const forge_option *[]){top_keys, NULL});
    check_variable_names(config->problems, "", root, "vars");
    check_variable_names(config->problems, "", root, "env");
    config->name = json_text(root, "name", "unnamed");
    check_file_name(config, json_get(root, "name"), "name", config->name);
    config->description = json_text(root, "description", "");
    config->repo_path = beside_file(config->file, json_text(root, "repo_path", "."));
    config->test_path = option_text(top_keys, root, "test_path");
    config->vars = json_get(root, "vars");
    config->env = json_get(root, "env");
    config->store = plugin_use_read(root, "", "store", option_text(top_keys, NULL, "store"));
    const cJSON *workspace =
        options_section(config->problems, "", root, "workspace", workspace_keys);
    config->in_place = g_str_equal(option_text(workspace_keys, workspace, "mode"), "in_place");
    config->isolated = option_flag(workspace_keys, workspace, "isolated");
    config->copy = option_list(workspace_keys, workspace, "copy");
    read_devices(config);
    read_bisect(config);
    read_suite_settings(config, host);
    read_tasks(config);
    for (const cJSON *node = first_member(root, "workflows"); node; node = node->next)
        add_workflow(config, node);
}

/* Before anything is built from the file, so that a refusal costs nothing. */
static gboolean check_size(const Config *config, GError **error) {
    static const char *const sections[] = {"tests", "tasks"};
    size_t steps = task_count_steps(json_get(config->root, "build"));
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        for (const cJSON *node = first_member(config->root, sections[i]); node; node = node->next)
            steps += task_count_steps(node);
    const cJSON *workflows = json_get(config->root, "workflows");
    return (problems_limit(config->problems, NULL, "", steps, LIMIT_STEPS, "steps") &&
            problems_limit(config->problems, workflows, "workflows",
                           (size_t)cJSON_GetArraySize(workflows), LIMIT_NAMES, "names")) ||
           problems_check(config->problems, error);
}

Config *config_load(Host *host, const char *file, GError **error) {
    g_autoptr(Config) config = g_new0(Config, 1);
    config->problems = problems_new(file);
    config->file = config->problems->file;
    config->tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    config->suite_tasks = g_ptr_array_new_with_free_func((GDestroyNotify)task_free);
    config->tasks_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    config->workflows = g_ptr_array_new_with_free_func(workflow_free);
    config->root = document_read(config->problems, NULL, error);
    if (!config->root || !check_size(config, error))
        return NULL;
    read_config(config, host);
    if (config->problems->messages->len && !config_check_all(config, host, error))
        return NULL;
    return g_steal_pointer(&config);
}

void config_free(Config *config) {
    g_ptr_array_unref(config->workflows);
    g_hash_table_unref(config->tasks_by_name);
    g_ptr_array_unref(config->tasks);
    g_ptr_array_unref(config->suite_tasks);
    g_clear_pointer(&config->suites, g_ptr_array_unref);
    g_clear_pointer(&config->policy.required_suites, g_ptr_array_unref);
    g_clear_pointer(&config->policy.allow_flake, g_ptr_array_unref);
    g_free(config->archive.dir);
    g_clear_pointer(&config->devices.ids, g_ptr_array_unref);
    g_free(config->devices.lock_dir);
    g_clear_pointer(&config->copy, g_ptr_array_unref);
    g_clear_pointer(&config->bisect.paths, g_ptr_array_unref);
    g_free(config->bisect.strategy.path);
    g_free(config->store.path);
    g_free(config->repo_path);
    cJSON_Delete(config->root);
    problems_free(config->problems);
    g_free(config);
}

static gboolean check_plugin(Host *host, PluginKind kind, const PluginUse *use, Problems *problems,
                             GError **error) {
    g_autoptr(GError) cause = NULL;
    const Plugin *plugin = plugin_find(host, kind, use->name, &cause);
    if (!plugin && error_code(cause) != ERROR_USAGE)
        return fail_with(error, &cause);
    if (!plugin)
        problems_add(problems, use->node, use->path, "%s", cause->message);
    else if (kind == KIND_EXTRACTOR)
        extractor_check(host, plugin, use->options, problems, use->path);
    else
        instance_check(host, plugin, use->options, use->options ? plugin_keys : NULL, problems,
                       use->path);
    return TRUE;
}

gboolean config_check_plugin(const Config *config, Host *host, PluginKind kind,
                             const PluginUse *use, GError **error) {
    return check_plugin(host, kind, use, config->problems, error);
}

gboolean config_check_task(const Config *config, Host *host, const Task *task, Problems *problems,
                           GError **error) {
    const Step *before = NULL;
    EACH (Step, step, task->steps) {
        gboolean new_runner = !before || before->runner.node != step->runner.node;
        gboolean own_runner = step->runner.node != json_get(config->root, "runner");
        if ((new_runner && !check_plugin(host, KIND_RUNNER, &step->runner,
                                         own_runner ? problems : config->problems, error)) ||
            (step->extractor.name &&
             !check_plugin(host, KIND_EXTRACTOR, &step->extractor, problems, error)))
            return FALSE;
        before = step;
    }
    return TRUE;
}

void config_check_repository(const Config *config) {
    if (!g_file_test(config->repo_path, G_FILE_TEST_IS_DIR))
        problems_add(config->problems, json_get(config->root, "repo_path"), "repo_path",
                     "there is no folder %s", config->repo_path);
}

gboolean config_check_all(const Config *config, Host *host, GError **error) {
    config_check_repository(config);
    EACH (Task, task, config->tasks)
        if (!config_check_task(config, host, task, config->problems, error))
            return FALSE;
    return config_check_plugin(config, host, KIND_STORE, &config->store, error) &&
           config_check_plugin(config, host, KIND_BISECT, &config->bisect.strategy, error) &&
           problems_check(config->problems, error);
}

/* `section` is where the config would have it. */
static void explain_unknown(const char *what, const char *name, GPtrArray *names,
                            const cJSON *section, GError **error) {
    if (!error)
        return;
    g_autofree char *comment = g_strconcat("_", name, NULL);
    g_autofree char *offer =
        json_get(section, comment)
            ? g_strdup_printf("; \"%s\" is a comment until you remove its _", comment)
            : text_offer(name, "the config has", names);
    error_set(error, ERROR_USAGE, "there is no %s '%s'%s", what, name, offer);
}

const Task *config_task(const Config *config, const char *name, GError **error) {
    const Task *found = g_hash_table_lookup(config->tasks_by_name, name);
    if (found || !error)
        return found;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (Task, task, config->tasks)
        g_ptr_array_add(names, task->name);
    explain_unknown("task", name, names,
                    g_str_equal(name, "build") ? config->root : json_get(config->root, "tasks"),
                    error);
    return NULL;
}

const Task *config_test(const Config *config, const char *type, GError **error) {
    const char *full = g_strcmp0(type, "acc") == 0    ? "accuracy"
                       : g_strcmp0(type, "perf") == 0 ? "performance"
                                                      : type;
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    const Task *found = NULL;
    EACH (Task, task, config->tasks) {
        if (task->role != TASK_TEST)
            continue;
        if (!type || g_str_equal(task->type, type) || (!found && g_str_equal(task->type, full)))
            found = task;
        g_ptr_array_add(types, (char *)task->type);
    }
    if (found && (type || types->len == 1))
        return found;
    g_autofree char *list = text_list(types, types->len);
    if (type)
        explain_unknown("test", full, types, json_get(config->root, "tests"), error);
    else
        error_set(error, ERROR_USAGE, "--type must name a test; the config has: %s", list);
    return NULL;
}

const Workflow *config_workflow(const Config *config, const char *name, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (Workflow, workflow, config->workflows) {
        if (g_str_equal(workflow->name, name))
            return workflow;
        g_ptr_array_add(names, workflow->name);
    }
    explain_unknown("workflow", name, names, json_get(config->root, "workflows"), error);
    return NULL;
}
