#include "cases.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/list.h"
#include "base/text.h"
#include "config/catalog.h"
#include "config/document.h"
#include "config/keys.h"
#include "expect.h"
#include "host/files.h"
#include "matrix.h"

typedef struct {
    Problems *problems;
    cJSON *root;
    char *name, *folder;
} SuiteFile;

const forge_option file_keys[] = {
    {"suite", FORGE_OPTION_TEXT, 0, NULL, NULL, "the suite's name; that of the file if unset"},
    {"description", FORGE_OPTION_TEXT, 0, NULL, NULL, "for the reader"},
    {"cases", OPTION_ARRAY, 1, NULL, NULL, "the list of cases"},
    {0},
};

const forge_option case_keys[] = {
    {"id", FORGE_OPTION_TEXT, 1, NULL, NULL, "a name that no other case has"},
    {"critical", FORGE_OPTION_FLAG, 0, "false", NULL, "any failed attempt fails the run"},
    {"tags", FORGE_OPTION_LIST, 0, NULL, NULL, "for --tag"},
    {"fixtures", FORGE_OPTION_LIST, 0, NULL, NULL, "files and folders to copy into the sandbox"},
    {"matrix", OPTION_OBJECT, 0, NULL, NULL,
     "lists of values, of which each combination is a case"},
    {"setup", OPTION_ANY, 0, NULL, NULL, "commands or steps that run first"},
    {"teardown", OPTION_ANY, 0, NULL, NULL, "commands or steps that always run last"},
    {"expect", OPTION_OBJECT, 0, NULL, NULL, "what must hold afterwards"},
    {0},
};

static void keep_path(void *user, const forge_file *file) {
    if (document_has_extension(file->path))
        g_ptr_array_add(user, g_strdup(file->path));
}

GPtrArray *cases_find_files(const Config *config, const char *repo_path, GError **error) {
    g_autoptr(GPtrArray) files = strings_new();
    g_autofree char *base = path_escape_glob(repo_path);
    EACH (char, written, config->suites) {
        g_autofree char *pattern = g_canonicalize_filename(written, base);
        if (!files_stat(pattern, keep_path, files, error))
            return NULL;
    }
    GPtrArray *once = strings_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (char, path, files)
        if (g_hash_table_add(seen, path))
            g_ptr_array_add(once, g_strdup(path));
    return once;
}

static cJSON *wrap(const SuiteFile *file, cJSON *wrapper, const cJSON *source) {
    g_hash_table_insert(file->problems->lines, wrapper,
                        g_hash_table_lookup(file->problems->lines, source));
    return wrapper;
}

/* A command, a step, or a list of either, becomes the steps of a task with the case's settings. */
static Task *read_part(const Config *config, const SuiteFile *file, cJSON *node, const char *path,
                       const char *key) {
    static const char *const inherited[] = {"env", "runner", "source_env", "unavailable_pattern"};
    if (!json_get(node, key))
        return NULL;
    cJSON *given = cJSON_DetachItemFromObjectCaseSensitive(node, key);
    cJSON *part = wrap(file, cJSON_AddObjectToObject(node, key), given);
    cJSON *steps = cJSON_IsArray(given) ? given : wrap(file, cJSON_CreateArray(), given);
    if (steps != given)
        cJSON_AddItemToArray(steps, given);
    cJSON_AddItemToObject(part, "steps", steps);
    for (cJSON *item = steps->child; item; item = item->next)
        if (item->valuestring) {
            cJSON *step = wrap(file, cJSON_CreateObject(), item);
            json_set_text(step, "command", item->valuestring);
            cJSON_ReplaceItemViaPointer(steps, item, step);
            item = step;
        }
    for (size_t i = 0; i < G_N_ELEMENTS(inherited); i++)
        cJSON_AddItemToObject(
            part, inherited[i],
            cJSON_Duplicate(cJSON_GetObjectItemCaseSensitive(node, inherited[i]), TRUE));
    g_autofree char *inner = key_path(path, key);
    return task_read_case(config->root, part, key, inner, (const forge_option[]){{0}},
                          file->problems);
}

static Definition *read_definition(const Config *config, const SuiteFile *file, cJSON *node,
                                   const char *path) {
    Definition *definition = g_new(Definition, 1);
    guint mistakes = file->problems->messages->len;
    const char *id = json_text(node, "id", "");
    *definition = (Definition){
        .id = id,
        .node = node,
        .problems = file->problems,
        .suite = file->name,
        .folder = file->folder,
        .critical = option_flag(case_keys, node, "critical") ||
                    strings_contain(config->policy.required_suites, file->name),
        .tags = option_list(case_keys, node, "tags"),
        .fixtures = option_list(case_keys, node, "fixtures"),
        .body = task_read_case(config->root, node, id, path, case_keys, file->problems)};
    definition->setup = read_part(config, file, node, path, "setup");
    definition->teardown = read_part(config, file, node, path, "teardown");
    definition->expect = expect_read(node, definition->body, file->problems);
    definition->faulty =
        file->problems->messages->len > mistakes || problems_are_full(file->problems);
    return definition;
}

static void definition_free(gpointer data) {
    Definition *definition = data;
    g_ptr_array_unref(definition->tags);
    g_ptr_array_unref(definition->fixtures);
    g_clear_pointer(&definition->setup, task_free);
    g_clear_pointer(&definition->teardown, task_free);
    task_free(definition->body);
    g_free(definition);
}

static void case_free(gpointer data) {
    Case *item = data;
    g_free(item->id);
    g_ptr_array_unref(item->values);
    g_free(item);
}

static gboolean add_case(const Definition *definition, char *id, GPtrArray *values, void *user) {
    Cases *cases = user;
    Case *item = g_memdup2(&(Case){definition, id, values}, sizeof(Case));
    g_ptr_array_add(cases->cases, item);
    const Case *twin = g_hash_table_lookup(cases->by_id, id);
    const Problems *other = twin ? twin->definition->problems : NULL;
    if (twin)
        problems_add(definition->problems, definition->node, definition->body->path,
                     "duplicate id '%s': it is also at %s:%u", id, other->file,
                     GPOINTER_TO_UINT(g_hash_table_lookup(other->lines, twin->definition->node)));
    else if (!text_is_file_name(id))
        problems_add(definition->problems, definition->node, definition->body->path,
                     "the id '%s' " TEXT_FILE_NAME_RULE, id);
    else
        g_hash_table_insert(cases->by_id, id, item);
    return text_is_file_name(id) && !problems_are_full(definition->problems);
}

/* What the files so far add up to. */
typedef struct {
    Volume volume;
    guint64 cases, steps;
} Total;

static guint64 count_steps(const cJSON *node) {
    static const char *const parts[] = {"setup", "teardown"};
    guint64 steps = task_count_steps(node);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        const cJSON *part = json_get(node, parts[i]);
        steps += cJSON_IsArray(part) ? (guint64)cJSON_GetArraySize(part) : part != NULL;
    }
    return steps;
}

/* Parses the file, and returns whether the suites are still within the limits. */
static gboolean load_file(SuiteFile *file, Total *total) {
    g_autoptr(GError) error = NULL;
    if (!(file->root = document_read(file->problems, &total->volume, &error)))
        g_ptr_array_add(file->problems->messages, g_strdup(error->message));
    const cJSON *node = NULL;
    cJSON_ArrayForEach (node, json_get(file->root, "cases")) {
        guint64 count = matrix_count(node);
        total->cases += count;
        total->steps += count * count_steps(node);
        if (!problems_limit(file->problems, node, "cases", total->cases, LIMIT_CASES,
                            "cases in all suites") ||
            !problems_limit(file->problems, node, "cases", total->steps, LIMIT_CASE_STEPS,
                            "steps in all cases"))
            return FALSE;
    }
    return volume_fits(&total->volume);
}

static void read_file(Cases *cases, const Config *config, SuiteFile *file) {
    options_check(file->problems, "", file->root, (const forge_option *[]){file_keys, NULL});
    if (json_text(file->root, "suite", NULL))
        text_replace(&file->name, g_strdup(json_text(file->root, "suite", NULL)));
    const cJSON *list = json_get(file->root, "cases");
    if (cJSON_IsArray(list) && !list->child)
        problems_add(file->problems, list, "cases", "the list is empty");
    guint index = 0;
    for (cJSON *node = cJSON_IsArray(list) ? list->child : NULL; node; node = node->next, index++) {
        g_autofree char *path = g_strdup_printf("cases[%u]", index);
        if (!option_check(file->problems, path, node, &(forge_option){.type = OPTION_OBJECT}))
            continue;
        Definition *definition = read_definition(config, file, node, path);
        g_ptr_array_add(cases->definitions, definition);
        if (json_text(node, "id", NULL))
            matrix_expand(definition, cases->texts, add_case, cases);
    }
}

static void file_free(gpointer data) {
    SuiteFile *file = data;
    problems_free(file->problems);
    cJSON_Delete(file->root);
    g_free(file->name);
    g_free(file->folder);
    g_free(file);
}

static void check_named_suite(const Cases *cases, const Config *config, const char *path,
                              const char *name) {
    if (!*name || problems_are_full(config->problems) || strings_contain(cases->names, name))
        return;
    g_autofree char *offer = text_offer(name, "the suites are", cases->names);
    problems_add(config->problems, json_get(config->root, path), path, "there is no suite '%s'%s",
                 name, offer);
}

/* All files are counted before any case is made, so that a refusal costs little. */
static gboolean load_files(Cases *cases, GPtrArray *paths, GError **error) {
    Total total = {0};
    EACH (char, path, paths) {
        SuiteFile *file = g_new(SuiteFile, 1);
        *file = (SuiteFile){.problems = problems_new(path),
                            .name = catalog_stem(path),
                            .folder = g_path_get_dirname(path)};
        g_ptr_array_add(cases->files, file);
        if (!load_file(file, &total))
            return problems_check(file->problems, error);
    }
    return TRUE;
}

Cases *cases_read(const Config *config, GPtrArray *files, GError **error) {
    if (!files->len) {
        g_autofree char *globs = text_list(config->suites, config->suites->len);
        error_set(error, ERROR_USAGE, "%s: suites: %s%s", config->file,
                  config->suites->len ? "no YAML file in the repository matches "
                                      : "missing: globs of suite files",
                  config->suites->len ? globs : "");
        return NULL;
    }
    g_autoptr(Cases) cases = g_new(Cases, 1);
    *cases = (Cases){g_ptr_array_new_with_free_func(case_free),
                     g_hash_table_new(g_str_hash, g_str_equal),
                     g_ptr_array_new(),
                     g_ptr_array_new_with_free_func(file_free),
                     g_ptr_array_new_with_free_func(definition_free),
                     g_string_chunk_new(1 << 10)};
    if (!load_files(cases, files, error))
        return NULL;
    gboolean all_named = TRUE;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (SuiteFile, file, cases->files) {
        if (file->root)
            read_file(cases, config, file);
        all_named &= file->root != NULL;
        if (g_hash_table_add(names, file->name))
            g_ptr_array_add(cases->names, file->name);
    }
    if (!all_named)
        return g_steal_pointer(&cases);
    EACH (char, name, config->policy.required_suites)
        check_named_suite(cases, config, "policy", name);
    EACH (Task, task, config->suite_tasks)
        check_named_suite(cases, config, "workflows", task->type);
    return g_steal_pointer(&cases);
}

gboolean cases_report(const Cases *cases, const Config *config, GError **error) {
    EACH (SuiteFile, file, cases->files)
        problems_take(config->problems, file->problems);
    return problems_check(config->problems, error);
}

void cases_free(Cases *cases) {
    g_hash_table_unref(cases->by_id);
    g_ptr_array_unref(cases->cases);
    g_ptr_array_unref(cases->definitions);
    g_ptr_array_unref(cases->names);
    g_ptr_array_unref(cases->files);
    g_string_chunk_free(cases->texts);
    g_free(cases);
}

gboolean case_is_named(const Case *item, const char *pattern) {
    return g_str_equal(pattern, item->id) || g_str_equal(pattern, item->definition->id) ||
           text_matches(pattern, item->id);
}

gboolean case_is_allowed_flake(const Case *item, const Policy *policy) {
    EACH (char, pattern, policy->allow_flake)
        if (case_is_named(item, pattern))
            return TRUE;
    return FALSE;
}

GHashTable *case_variables(const Case *item, const char *sandbox) {
    GHashTable *variables = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(variables, "case_id", item->id);
    g_hash_table_insert(variables, "suite_dir", (char *)item->definition->folder);
    g_hash_table_insert(variables, "sandbox", (char *)sandbox);
    for (guint i = 0; i + 1 < item->values->len; i += 2)
        g_hash_table_insert(variables, item->values->pdata[i], item->values->pdata[i + 1]);
    return variables;
}
