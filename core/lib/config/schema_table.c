#include "config/schema_table.h"

#include "base/list.h"
#include "base/text.h"
#include "results/extract.h"

#include <math.h>

/* As key_is_comment(). */
#define COMMENT_PATTERN "^[_$]"
/* A number in quotes, which is checked for its form alone. */
#define NUMBER_PATTERN "^\\s*[-+]?([0-9]+\\.?[0-9]*|\\.[0-9]+)([eE][-+]?[0-9]+)?\\s*$"
#define SCALARS "string number boolean"

cJSON *schema_with(const char *key, cJSON *value) {
    cJSON *schema = cJSON_CreateObject();
    json_set(schema, key, value);
    return schema;
}

cJSON *schema_with_list(const char *key, cJSON *const *schemas) {
    cJSON *list = cJSON_CreateArray();
    for (; *schemas; schemas++)
        cJSON_AddItemToArray(list, *schemas);
    return schema_with(key, list);
}

cJSON *schema_reference(const char *definition) {
    g_autofree char *pointer = g_strconcat("#/definitions/", definition, NULL);
    return schema_with("$ref", cJSON_CreateString(pointer));
}

cJSON *schema_if(cJSON *condition, cJSON *then, cJSON *otherwise) {
    cJSON *schema = schema_with("if", condition);
    json_set(schema, "then", then);
    if (otherwise)
        json_set(schema, "else", otherwise);
    return schema;
}

cJSON *schema_having(const char *key, const char *text) {
    cJSON *value = text ? schema_with("const", cJSON_CreateString(text))
                        : schema_with("not", schema_with("type", cJSON_CreateString("null")));
    cJSON *schema = schema_with("type", cJSON_CreateString("object"));
    json_set(schema, "required", cJSON_CreateStringArray(&key, 1));
    json_set(schema, "properties", schema_with(key, value));
    return schema;
}

static const char *json_types(forge_option_type type) {
    switch ((int)type) {
    case FORGE_OPTION_INTEGER:
    case OPTION_COUNT:
    case OPTION_TALLY:
        return "integer string";
    case FORGE_OPTION_NUMBER:
    case OPTION_AMOUNT:
        return "number string";
    case FORGE_OPTION_FLAG:
        return "boolean string";
    case FORGE_OPTION_LIST:
    case OPTION_REGEX_LIST:
        return "array " SCALARS;
    case OPTION_TEXT_MAP:
    case OPTION_OBJECT:
        return "object";
    case OPTION_ARRAY:
        return "array";
    case OPTION_PLUGIN:
        return "object string";
    case OPTION_ANY:
        return "object array " SCALARS;
    default:
        return SCALARS;
    }
}

/* The patterns of JSON Schema cannot ignore case, so "on" becomes "[oO][nN]". */
static char *flag_pattern(void) {
    const char *const *const lists[] = {option_true_words, option_false_words};
    GString *pattern = g_string_new("^(");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const char *const *word = lists[i]; *word; word++) {
            for (const char *c = *word; *c; c++)
                g_string_append_printf(pattern, "[%c%c]", *c, g_ascii_toupper(*c));
            g_string_append_c(pattern, '|');
        }
    return g_string_free(g_string_append(g_string_truncate(pattern, pattern->len - 1), ")$"),
                         FALSE);
}

/* The number or boolean that has this text, or NULL. */
static cJSON *unquoted(const char *text) {
    double number = NAN;
    if (text_to_number(text, &number) && isfinite(number))
        return cJSON_CreateNumber(number);
    return g_str_equal(text, "true") || g_str_equal(text, "false") ? cJSON_CreateBool(*text == 't')
                                                                   : NULL;
}

static cJSON *list_choices(const char *choices, gboolean nullable) {
    cJSON *list = cJSON_CreateArray();
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    for (char **word = words; *word; word++) {
        cJSON_AddItemToArray(list, cJSON_CreateString(*word));
        cJSON_AddItemToArray(list, unquoted(*word));
    }
    if (nullable)
        cJSON_AddItemToArray(list, cJSON_CreateNull());
    return list;
}

static cJSON *default_of(const forge_option *option) {
    if (option->type == FORGE_OPTION_FLAG)
        return cJSON_CreateBool(
            option_flag((const forge_option[]){*option, {0}}, NULL, option->name));
    cJSON *number = strstr(json_types(option->type), SCALARS) ? NULL : unquoted(option->fallback);
    return number ? number : cJSON_CreateString(option->fallback);
}

static void constrain(cJSON *schema, const forge_option *option, gboolean nullable) {
    forge_option_type type = option->type;
    const forge_option member = {.type = FORGE_OPTION_TEXT, .choices = option->choices};
    gboolean list = type == FORGE_OPTION_LIST || type == OPTION_REGEX_LIST;
    gboolean bounded = type == OPTION_COUNT || type == OPTION_TALLY || type == OPTION_AMOUNT;
    if (bounded)
        cJSON_AddNumberToObject(schema, "minimum", type == OPTION_COUNT);
    if (bounded || type == FORGE_OPTION_INTEGER || type == FORGE_OPTION_NUMBER) {
        json_set_text(schema, "pattern", NUMBER_PATTERN);
    } else if (type == FORGE_OPTION_FLAG) {
        g_autofree char *pattern = flag_pattern();
        json_set_text(schema, "pattern", pattern);
    } else if (list) {
        json_set(schema, "items", schema_of_option(&member, FALSE, NULL));
    } else if (type == OPTION_TEXT_MAP) {
        cJSON_AddItemToArray(cJSON_AddArrayToObject(schema, "allOf"),
                             schema_of_map(schema_of_option(&member, FALSE, NULL)));
    }
    if (!option->choices || extractor_option_is_files(option) || type == FORGE_OPTION_REGEX)
        return;
    cJSON *holder = schema;
    if (list) {
        json_set(schema, "if", schema_with("type", cJSON_CreateString("array")));
        holder = cJSON_AddObjectToObject(schema, "else");
    }
    json_set(holder, "enum", list_choices(option->choices, nullable));
}

cJSON *schema_of_option(const forge_option *option, gboolean nullable, const cJSON *definitions) {
    cJSON *schema = cJSON_CreateObject();
    if (option->help)
        json_set_text(schema, "description", option->help);
    g_autofree char *words = g_strconcat(json_types(option->type), nullable ? " null" : "", NULL);
    g_auto(GStrv) types = g_strsplit(words, " ", -1);
    json_set(schema, "type",
             cJSON_CreateStringArray((const char *const *)types, (int)g_strv_length(types)));
    if (option->fallback)
        json_set(schema, "default", default_of(option));
    constrain(schema, option, nullable);
    gboolean nests = option->type == OPTION_OBJECT || option->type == OPTION_ARRAY ||
                     option->type == OPTION_PLUGIN || option->type == OPTION_ANY;
    /* In draft 7, what stands beside a $ref is ignored. */
    if (nests && json_get(definitions, option->name))
        cJSON_AddItemToArray(cJSON_AddArrayToObject(schema, "allOf"),
                             schema_reference(option->name));
    return schema;
}

cJSON *schema_of_map(cJSON *value) {
    cJSON *comment = schema_with("description", cJSON_CreateString("a comment"));
    cJSON *schema = schema_with("patternProperties", schema_with(COMMENT_PATTERN, comment));
    json_set(schema, "additionalProperties", value);
    return schema;
}

cJSON *schema_of_tables(const forge_option *const *tables, const cJSON *definitions) {
    cJSON *schema = schema_of_map(cJSON_CreateFalse());
    cJSON *properties = cJSON_AddObjectToObject(schema, "properties");
    g_autoptr(GPtrArray) required = g_ptr_array_new();
    for (; *tables; tables++)
        for (const forge_option *option = *tables; option->name; option++) {
            if (json_get(properties, option->name))
                continue;
            json_set(properties, option->name,
                     schema_of_option(option, !option->required, definitions));
            if (option->required)
                g_ptr_array_add(required, (char *)option->name);
        }
    if (required->len)
        json_set(schema, "required", json_from_strings(required));
    return schema;
}
