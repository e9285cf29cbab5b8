#include "config/schema.h"

#include "config/keys.h"
#include "results/extract.h"

/* The key under which a config picks a plugin of each kind. */
static const char *const choosing_keys[KIND_COUNT] = {[KIND_RUNNER] = "runner",
                                                      [KIND_EXTRACTOR] = "result",
                                                      [KIND_STORE] = "store",
                                                      [KIND_BISECT] = "strategy"};

static cJSON *lacking(const char *key) {
    return schema_with("not", schema_having(key, NULL));
}

static cJSON *both(cJSON *first, cJSON *second) {
    return schema_with_list("allOf", SCHEMAS(first, second));
}

static cJSON *either(cJSON *first, cJSON *second) {
    return schema_with_list("anyOf", SCHEMAS(first, second));
}

/* The blocks for which extractor_name() gives `name`. */
static cJSON *picks_extractor(const char *name) {
    cJSON *of_file =
        either(schema_having("type", "file"), both(lacking("type"), schema_having("path", NULL)));
    cJSON *format = schema_having("format", name);
    if (g_str_equal(name, option_text(result_keys, NULL, "format")))
        format = either(format, lacking("format"));
    cJSON *picks = either(schema_having("type", name), both(of_file, format));
    return g_str_equal(name, extractor_name(NULL))
               ? either(picks, both(lacking("type"), lacking("path")))
               : picks;
}

cJSON *schema_of_plugin(const Plugin *plugin) {
    const char *name = plugin->entry.name;
    gboolean extracts = plugin->kind == KIND_EXTRACTOR;
    cJSON *options =
        schema_of_tables(TABLES(plugin->options, extracts ? result_keys : plugin_keys), NULL);
    json_set_text(options, "description", plugin->entry.summary);
    cJSON *part = schema_with("key", cJSON_CreateString(choosing_keys[plugin->kind]));
    json_set_text(part, "name", name);
    json_set(
        part, "rule",
        schema_if(extracts ? picks_extractor(name) : schema_having("type", name), options, NULL));
    return part;
}

/* The installed names are "examples", which editors offer and do not enforce. */
static cJSON *plugin_choice(PluginKind kind, const cJSON *plugins) {
    gboolean extracts = kind == KIND_EXTRACTOR;
    cJSON *any = schema_of_tables(TABLES(extracts ? result_keys : plugin_keys), NULL);
    json_set(any, "additionalProperties", cJSON_CreateTrue());
    cJSON *choice = schema_with_list("allOf", SCHEMAS(any));
    cJSON *names =
        cJSON_AddArrayToObject(json_get(json_get(any, "properties"), "type"), "examples");
    for (const cJSON *part = plugins->child; part; part = part->next)
        if (g_str_equal(json_text(part, "key", ""), choosing_keys[kind])) {
            cJSON_AddItemToArray(names, cJSON_Duplicate(json_get(part, "name"), TRUE));
            cJSON_AddItemToArray(json_get(choice, "allOf"),
                                 cJSON_Duplicate(json_get(part, "rule"), TRUE));
        }
    if (!extracts)
        json_set(choice, "examples", cJSON_Duplicate(names, TRUE));
    return choice;
}

static cJSON *object_of(cJSON *schema) {
    json_set_text(schema, "type", "object");
    return schema;
}

cJSON *schema_of_task(const forge_option *extra, const cJSON *definitions) {
    return schema_if(
        schema_having("steps", NULL),
        schema_of_tables(TABLES(task_keys, inherited_keys, extra), definitions),
        schema_of_tables(TABLES(step_keys, inherited_keys, task_keys, extra), definitions));
}

cJSON *schema_step_definitions(const cJSON *plugins) {
    cJSON *definitions = cJSON_CreateObject();
    json_set(definitions, "runner", plugin_choice(KIND_RUNNER, plugins));
    json_set(definitions, "result", plugin_choice(KIND_EXTRACTOR, plugins));
    json_set(definitions, "on_fail", schema_of_tables(TABLES(on_fail_keys), NULL));
    json_set(definitions, "step",
             object_of(schema_of_tables(TABLES(step_keys, inherited_keys), definitions)));
    json_set(definitions, "steps", schema_with("items", schema_reference("step")));
    return definitions;
}

static void define_tasks(cJSON *definitions) {
    json_set(definitions, "build", schema_of_task(repeat_keys, definitions));
    const forge_option task = {.name = "build", .type = OPTION_OBJECT};
    json_set(definitions, "tasks", schema_of_map(schema_of_option(&task, TRUE, definitions)));
    cJSON *tests = schema_of_map(schema_of_option(&task, TRUE, definitions));
    const forge_option *script = option_find(top_keys, "source_env");
    json_set(tests, "properties", schema_with(script->name, schema_of_option(script, TRUE, NULL)));
    json_set(definitions, "tests", tests);
    const forge_option names = {.type = FORGE_OPTION_LIST, .help = "the tasks to run, in order"};
    json_set(definitions, "workflows", schema_of_map(schema_of_option(&names, FALSE, NULL)));
}

cJSON *schema_document(const char *title, const forge_option *keys, cJSON *definitions) {
    cJSON *schema =
        schema_with("$schema", cJSON_CreateString("http://json-schema.org/draft-07/schema#"));
    json_set_text(schema, "title", title);
    g_autoptr(cJSON) top = object_of(schema_of_tables(TABLES(keys), definitions));
    while (top->child)
        cJSON_AddItemToArray(schema, cJSON_DetachItemViaPointer(top, top->child));
    json_set(schema, "definitions", definitions);
    return schema;
}

cJSON *schema_of_config(const cJSON *plugins) {
    static const struct {
        const char *key;
        const forge_option *table;
    } sections[] = {{"workspace", workspace_keys},
                    {"bisect", bisect_keys},
                    {"policy", policy_keys},
                    {"archive", archive_keys},
                    {"devices", device_keys}};
    cJSON *definitions = schema_step_definitions(plugins);
    json_set(definitions, "store", plugin_choice(KIND_STORE, plugins));
    json_set(definitions, "strategy", plugin_choice(KIND_BISECT, plugins));
    for (size_t i = 0; i < G_N_ELEMENTS(sections); i++)
        json_set(definitions, sections[i].key,
                 schema_of_tables(TABLES(sections[i].table), definitions));
    define_tasks(definitions);
    return schema_document("forge config", top_keys, definitions);
}
