#include "suite_schema.h"

#include "cases.h"
#include "expect.h"

static cJSON *typed(const char *type) {
    return schema_with("type", cJSON_CreateString(type));
}

static cJSON *scalar(void) {
    return schema_of_option(&(forge_option){.type = FORGE_OPTION_TEXT}, FALSE, NULL);
}

static cJSON *list_of(cJSON *item) {
    cJSON *list = typed("array");
    json_set(list, "items", item);
    cJSON_AddNumberToObject(list, "minItems", 1);
    return list;
}

static cJSON *object_like(cJSON *schema) {
    return schema_with_list("allOf", SCHEMAS(typed("object"), schema));
}

static cJSON *command_or_step(void) {
    return schema_if(typed("object"), schema_reference("step"), scalar());
}

cJSON *schema_of_suite(const cJSON *plugins) {
    cJSON *definitions = schema_step_definitions(plugins);
    static const char *const parts[] = {"setup", "teardown"};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        json_set(definitions, parts[i],
                 schema_if(typed("array"), list_of(command_or_step()),
                           schema_with_list("anyOf", SCHEMAS(typed("null"), command_or_step()))));
    const forge_option value = {.type = FORGE_OPTION_LIST};
    json_set(definitions, "matrix", schema_of_map(list_of(schema_of_option(&value, FALSE, NULL))));
    /* Here an object is bounds even under a key that starts like a comment. */
    cJSON *bounds = schema_with("additionalProperties", schema_of_tables(TABLES(bound_keys), NULL));
    json_set(definitions, "metrics",
             schema_with_list("allOf", SCHEMAS(schema_of_map(typed("object")), bounds)));
    json_set(definitions, "expect", schema_of_tables(TABLES(expect_keys), definitions));
    json_set(definitions, "cases",
             schema_with("items", object_like(schema_of_task(case_keys, definitions))));
    return schema_document("forge suite file", file_keys, definitions);
}
