#include "config/task.h"

#include "base/limits.h"
#include "base/list.h"
#include "base/regex.h"
#include "base/text.h"
#include "config/keys.h"
#include "config/template.h"
#include "results/extract.h"

#include <string.h>

#define TEST_PREFIX "test_"

PluginUse plugin_use_read(const cJSON *object, const char *path, const char *key,
                          const char *fallback) {
    const cJSON *node = json_get(object, key);
    return (PluginUse){.name = json_text(node, "type", json_text(object, key, fallback)),
                       .options = cJSON_IsObject(node) ? node : NULL,
                       .node = node,
                       .path = key_path(path, key)};
}

void check_variable_names(Problems *problems, const char *path, const cJSON *object,
                          const char *key) {
    const cJSON *map = json_get(object, key);
    g_autofree char *inner = key_path(path, key);
    problems_limit(problems, map, inner, (size_t)cJSON_GetArraySize(map), LIMIT_NAMES, "names");
    for (const cJSON *item = cJSON_IsObject(map) ? map->child : NULL; item; item = item->next) {
        const char *name = item->string;
        gboolean valid =
            g_str_equal(key, "env") ? *name && !strchr(name, '=') : template_is_name(name);
        if (!valid && !key_is_comment(name))
            problems_add(problems, item, inner,
                         "'%s' cannot be a variable's name: use letters, digits and _", name);
    }
}

static void check_captures(Problems *problems, const Step *step) {
    for (const cJSON *item = cJSON_IsObject(step->capture) ? step->capture->child : NULL; item;
         item = item->next) {
        if (key_is_comment(item->string) || !item->valuestring)
            continue;
        g_autofree char *path = g_strdup_printf("%s.capture.%s", step->path, item->string);
        g_autoptr(GError) error = NULL;
        g_autoptr(Regex) regex = regex_new(item->valuestring, &error);
        if (!regex || !regex_has_group(regex, "1"))
            problems_add(problems, item, path, "%s",
                         error ? error->message
                               : "the pattern needs a group (...) around the value");
    }
}

static void check_step(Problems *problems, const Step *step) {
    check_variable_names(problems, step->path, step->node, "env");
    check_variable_names(problems, step->path, step->node, "capture");
    check_captures(problems, step);
    if (step->command && !step->command[strspn(step->command, " \t\r\n")])
        problems_add(problems, step->node, step->path, "the command is empty");
    if (option_flag(step_keys, step->node, "skip_if_artifacts_exist") && !step->artifacts->len)
        problems_add(problems, step->node, step->path, "skip_if_artifacts_exist needs artifacts");
}

/* The step if it sets the key, even to null; otherwise its task. */
static const cJSON *owner(const cJSON *step, const cJSON *task, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(step, key) ? step : task;
}

static Step *step_read(const cJSON *root, const cJSON *task, const char *task_path,
                       const cJSON *node, char *path) {
    const cJSON *timed = owner(node, task, "timeout");
    Step *step = g_new(Step, 1);
    *step = (Step){
        .node = node,
        .path = path,
        .command = option_text(step_keys, node, "command"),
        .args = option_list(step_keys, node, "args"),
        .working_dir = option_text(inherited_keys, owner(node, task, "working_dir"), "working_dir"),
        .env = node == task ? NULL : json_get(node, "env"),
        .timeout = cJSON_IsNull(cJSON_GetObjectItemCaseSensitive(timed, "timeout"))
                       ? 0
                       : option_number(inherited_keys, timed, "timeout"),
        .success_patterns = option_list(step_keys, node, "success_pattern"),
        .failure_patterns =
            option_list(inherited_keys, owner(node, task, "failure_pattern"), "failure_pattern"),
        .unavailable_patterns = option_list(
            inherited_keys, owner(node, task, "unavailable_pattern"), "unavailable_pattern"),
        .artifacts = option_list(step_keys, node, "artifacts"),
        .skip_files = option_list(step_keys, node, "skip_if_exists"),
        .ignore_failure =
            option_flag(inherited_keys, owner(node, task, "ignore_failure"), "ignore_failure"),
        .commit_independent = option_flag(step_keys, node, "commit_independent"),
        .capture = json_get(node, "capture"),
    };
    if (option_flag(step_keys, node, "skip_if_artifacts_exist"))
        g_ptr_array_extend(step->skip_files, step->artifacts, NULL, NULL);
    const cJSON *chooser = json_get(node, "runner") ? node : json_get(task, "runner") ? task : root;
    step->runner = plugin_use_read(chooser,
                                   chooser == node   ? path
                                   : chooser == task ? task_path
                                                     : "",
                                   "runner", option_text(top_keys, NULL, "runner"));
    step->extractor = plugin_use_read(node, path, "result", NULL);
    step->extractor.name = step->extractor.options ? extractor_name(step->extractor.options) : NULL;
    return step;
}

static void step_free(gpointer data) {
    Step *step = data;
    GPtrArray *lists[] = {
        step->args,      step->success_patterns, step->failure_patterns, step->unavailable_patterns,
        step->artifacts, step->skip_files};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_ptr_array_unref(lists[i]);
    g_free(step->runner.path);
    g_free(step->extractor.path);
    g_free(step->path);
    g_free(step->name);
    g_free(step);
}

/* Reports each key of a step, and checks the others. */
static void check_beside_steps(const Task *task, const cJSON *node, const forge_option *extra,
                               Problems *problems) {
    g_autoptr(GArray) misplaced = g_array_new(TRUE, TRUE, sizeof(forge_option));
    for (const cJSON *member = node->child; member; member = member->next) {
        if (!option_find(step_keys, member->string))
            continue;
        g_autofree char *path = key_path(task->path, member->string);
        problems_add(problems, member, path, "beside steps, this belongs in a step");
        g_array_append_vals(misplaced, &(forge_option){.name = member->string, .type = OPTION_ANY},
                            1);
    }
    g_array_set_size(misplaced, misplaced->len + 1);
    options_check(problems, task->path, node,
                  (const forge_option *[]){task_keys, inherited_keys, extra,
                                           &g_array_index(misplaced, forge_option, 0), NULL});
    check_variable_names(problems, task->path, node, "env");
}

/* Each is compiled to check it, and each step holds a list of those that it inherits. */
static gboolean has_few_patterns(const cJSON *node, const char *path, Problems *problems) {
    static const char *const keys[] = {"success_pattern", "failure_pattern", "unavailable_pattern"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const cJSON *list = json_get(node, keys[i]);
        g_autofree char *inner = list ? key_path(path, keys[i]) : NULL;
        if (!problems_limit(problems, list, inner, (size_t)cJSON_GetArraySize(list), LIMIT_PATTERNS,
                            "patterns"))
            return FALSE;
    }
    return TRUE;
}

static void read_steps(Task *task, const cJSON *root, const cJSON *node, Problems *problems) {
    const cJSON *steps = json_get(node, "steps");
    if (cJSON_IsArray(steps) && !steps->child)
        problems_add(problems, steps, task->path, "the list of steps is empty");
    guint index = 0;
    for (const cJSON *item = cJSON_IsArray(steps) ? steps->child : NULL; item;
         item = item->next, index++) {
        g_autofree char *path = g_strdup_printf("%s.steps[%u]", task->path, index);
        if (!option_check(problems, path, item, &(forge_option){.type = OPTION_OBJECT}) ||
            !has_few_patterns(item, path, problems))
            continue;
        options_check(problems, path, item,
                      (const forge_option *[]){step_keys, inherited_keys, NULL});
        Step *step = step_read(root, node, task->path, item, g_steal_pointer(&path));
        const char *name = json_text(item, "name", NULL);
        step->name = name ? g_strdup(name) : g_strdup_printf("step %u", index + 1);
        g_ptr_array_add(task->steps, step);
    }
}

gboolean capture_is_confined(const char *path) {
    g_autofree char *framed = g_strconcat("/", path, "/", NULL);
    return *path != '/' && !strstr(framed, "/../");
}

static void read_on_fail(Task *task, const cJSON *node, Problems *problems) {
    const cJSON *section = options_section(problems, task->path, node, "on_fail", on_fail_keys);
    g_autofree char *path = key_path(task->path, "on_fail.capture");
    task->archives = section != NULL;
    task->captures = option_list(on_fail_keys, section, "capture");
    if (section && task->role != TASK_TEST && task->role != TASK_CASE)
        problems_add(problems, section, path, "only a test or a case is archived");
    EACH (char, capture, task->captures)
        if (!capture_is_confined(capture))
            problems_add(problems, section, path, "'%s' leaves the working folder", capture);
}

static Task *task_new(const char *name, const char *path, TaskRole role) {
    Task *task = g_new(Task, 1);
    *task = (Task){.path = g_strdup(path),
                   .name = g_strdup(name),
                   .role = role,
                   .steps = g_ptr_array_new_with_free_func(step_free),
                   .captured_names = g_hash_table_new(g_str_hash, g_str_equal),
                   .repeat = 1,
                   .repeat_aggregate = AGGREGATE_AVG};
    task->type = task->name;
    return task;
}

size_t task_count_steps(const cJSON *node) {
    const cJSON *steps = json_get(node, "steps");
    return cJSON_IsArray(steps) ? (size_t)cJSON_GetArraySize(steps) : (size_t)cJSON_IsObject(node);
}

static Task *fill_task(Task *task, const cJSON *root, const cJSON *node, const forge_option *extra,
                       Problems *problems) {
    task->env = json_get(node, "env");
    task->source_env = json_text(node, "source_env", NULL);
    if ((task->role == TASK_TEST || task->role == TASK_CASE) && !task->source_env)
        task->source_env =
            json_text(json_get(root, "tests"), "source_env", json_text(root, "source_env", NULL));
    read_on_fail(task, node, problems);
    if (!has_few_patterns(node, task->path, problems) ||
        !problems_limit(problems, node, task->path, task_count_steps(node), LIMIT_STEPS, "steps"))
        return task;
    if (json_get(node, "steps")) {
        check_beside_steps(task, node, extra, problems);
        read_steps(task, root, node, problems);
    } else {
        options_check(problems, task->path, node,
                      (const forge_option *[]){step_keys, inherited_keys, task_keys, extra, NULL});
        Step *step = step_read(root, node, task->path, node, g_strdup(task->path));
        step->name = g_strdup(json_text(node, "name", task->name));
        g_ptr_array_add(task->steps, step);
    }
    EACH (Step, step, task->steps) {
        check_step(problems, step);
        const cJSON *item = NULL;
        cJSON_ArrayForEach (item, step->capture)
            if (item->string)
                g_hash_table_add(task->captured_names, item->string);
    }
    return task;
}

Task *task_read(const cJSON *root, const cJSON *node, const char *name, const char *path,
                Problems *problems) {
    Task *task = task_new(name, path,
                          g_str_equal(name, "build")            ? TASK_BUILD
                          : g_str_has_prefix(name, TEST_PREFIX) ? TASK_TEST
                                                                : TASK_OTHER);
    task->type += task->role == TASK_TEST ? strlen(TEST_PREFIX) : 0;
    task->repeat = option_count(repeat_keys, node, "repeat");
    task->repeat_aggregate = aggregate_named(option_text(repeat_keys, node, "repeat_agg"));
    return fill_task(task, root, node, repeat_keys, problems);
}

Task *task_read_case(const cJSON *root, const cJSON *node, const char *name, const char *path,
                     const forge_option *extra, Problems *problems) {
    return fill_task(task_new(name, path, TASK_CASE), root, node, extra, problems);
}

Task *task_for_suite(const char *suite) {
    g_autofree char *name = g_strconcat(SUITE_TASK, *suite ? ":" : "", suite, NULL);
    Task *task = task_new(name, "suites", TASK_SUITE);
    task->type += strlen(name) - strlen(suite);
    return task;
}

void task_free(Task *task) {
    g_ptr_array_unref(task->steps);
    g_hash_table_unref(task->captured_names);
    g_clear_pointer(&task->captures, g_ptr_array_unref);
    g_free(task->path);
    g_free(task->name);
    g_free(task);
}

gboolean task_is_accuracy(const Task *task) {
    return task->role == TASK_TEST && g_str_equal(task->type, "accuracy");
}

gboolean task_has_result(const Task *task) {
    EACH (Step, step, task->steps)
        if (step->extractor.name)
            return TRUE;
    return FALSE;
}

forge_direction task_direction(const Task *task) {
    EACH (Step, step, task->steps) {
        forge_direction chosen = extractor_direction(step->extractor.options);
        if (chosen)
            return chosen;
    }
    return task_is_accuracy(task) ? FORGE_NO_DIRECTION : FORGE_LOWER_IS_BETTER;
}

gboolean task_is_measured(const Task *task) {
    return task->role == TASK_TEST && !task_is_accuracy(task) && task_has_result(task);
}

gboolean task_takes_device(const Task *task) {
    return task->role == TASK_TEST || task->role == TASK_CASE;
}
