#include "base/json.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/list.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { STATE_FORMAT = 1, EXCERPT_BYTES = 30 };

/* cJSON has no NaN, so it passes through as a number that no program prints. */
#define NAN_STAND_IN (-1.0123456789e-307)

/* Rewrites bare NaN and Infinity as numbers. */
static char *spell_non_finite(const char *text) {
    static const char *const words[][2] = {
        {"NaN", "-1.0123456789e-307"}, {"-NaN", "-1.0123456789e-307"}, {"Infinity", "1e999"}};
    GString *spelt = g_string_sized_new(strlen(text));
    gboolean quoted = FALSE;
    while (*text) {
        size_t word = 0;
        while (word < G_N_ELEMENTS(words) && (quoted || !g_str_has_prefix(text, words[word][0])))
            word++;
        if (word < G_N_ELEMENTS(words)) {
            g_string_append(spelt, words[word][1]);
            text += strlen(words[word][0]);
            continue;
        }
        if (*text == '"')
            quoted = !quoted;
        else if (*text == '\\' && text[1])
            g_string_append_c(spelt, *text++);
        g_string_append_c(spelt, *text++);
    }
    return g_string_free(spelt, FALSE);
}

static void restore_nan(cJSON *node) {
    if (cJSON_IsNumber(node) && node->valuedouble == NAN_STAND_IN)
        node->valuedouble = NAN;
    for (cJSON *child = node->child; child; child = child->next)
        restore_nan(child);
}

static void explain_syntax(const char *text, const char *at, const char *name, GError **error) {
    guint line = 1;
    const char *line_start = text;
    const char *last = ""; /* The last character before the fault that is not a space. */
    for (const char *c = text; c < at && *c; c++) {
        if (*c == '\n') {
            line++;
            line_start = c + 1;
        }
        if (!g_ascii_isspace(*c))
            last = c;
    }
    at = MAX(line_start, at - EXCERPT_BYTES / 2);
    g_autofree char *near = g_utf8_make_valid(at, (gssize)MIN(strcspn(at, "\r\n"), EXCERPT_BYTES));
    if (!*last && !*near)
        error_set(error, ERROR_FAILED, "%s:%u: not JSON: it is empty", name, line);
    else if (!*g_strstrip(near))
        error_set(error, ERROR_FAILED, "%s:%u: not valid JSON: it ends too early", name, line);
    else
        error_set(error, ERROR_FAILED,
                  "%s:%u: not valid JSON near '%s'; look for a missing or trailing comma, a "
                  "comment, or a wrong quote or backslash",
                  name, line, near);
}

gboolean json_check_shape(const char *text, const char *name, size_t most_depth, size_t most_values,
                          GError **error) {
    size_t depth = 0, values = 1, line = 1;
    for (gboolean quoted = FALSE; *text && depth <= most_depth && values <= most_values; text++) {
        if (*text == '"' || quoted) {
            quoted ^= *text == '"';
            text += *text == '\\' && text[1];
            continue;
        }
        line += *text == '\n';
        values += *text == ',';
        if (*text == '[' || *text == '{') {
            depth++;
            values += !strchr("]}", text[1]);
        } else if (depth && (*text == ']' || *text == '}')) {
            depth--;
        }
    }
    if (depth > most_depth)
        return fail(error, ERROR_FAILED, "%s:%zu: nested deeper than the limit of %zu", name, line,
                    most_depth);
    return values <= most_values ||
           fail(error, ERROR_FAILED, "%s:%zu: more than the limit of %zu values", name, line,
                most_values);
}

static gboolean is_within_limits(const char *text, const char *name, GError **error) {
    return json_check_shape(text, name, CJSON_NESTING_LIMIT, LIMIT_JSON_VALUES, error);
}

cJSON *json_parse(const char *text, const char *name, GError **error) {
    /* A value and its comma take two bytes at least. */
    if (strlen(text) / 2 >= LIMIT_JSON_VALUES && !is_within_limits(text, name, error))
        return NULL;
    g_autofree char *spelt = NULL;
    if (strstr(text, "NaN") || strstr(text, "Infinity"))
        text = spelt = spell_non_finite(text);
    const char *end = text;
    cJSON *root = cJSON_ParseWithOpts(text, &end, TRUE);
    if (!root && error && is_within_limits(text, name, error))
        explain_syntax(text, end, name, error);
    if (root && spelt)
        restore_nan(root);
    return root;
}

static void spell_numbers(cJSON *node) {
    if (cJSON_IsNumber(node) && isfinite(node->valuedouble)) {
        text_replace(&node->valuestring, text_from_number(node->valuedouble));
        node->type = cJSON_Raw;
    }
    for (cJSON *child = node->child; child; child = child->next)
        spell_numbers(child);
}

char *json_print(const cJSON *node, gboolean indent) {
    g_autoptr(cJSON) copy = cJSON_Duplicate(node, TRUE);
    spell_numbers(copy);
    g_autofree char *text = indent ? cJSON_Print(copy) : cJSON_PrintUnformatted(copy);
    return g_utf8_make_valid(text, -1);
}

cJSON *json_get(const cJSON *object, const char *key) {
    cJSON *member = cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const char *json_text(const cJSON *object, const char *key, const char *fallback) {
    const cJSON *member = json_get(object, key);
    return member && member->valuestring ? member->valuestring : fallback;
}

double json_number(const cJSON *object, const char *key, double fallback) {
    const cJSON *member = json_get(object, key);
    return cJSON_IsNumber(member) ? member->valuedouble : fallback;
}

gboolean json_is_true(const cJSON *object, const char *key) {
    return cJSON_IsTrue(json_get(object, key));
}

void json_set(cJSON *object, const char *key, cJSON *value) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    cJSON_AddItemToObject(object, key, value);
}

void json_set_text(cJSON *object, const char *key, const char *text) {
    json_set(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_copy_members(cJSON *to, const cJSON *from, const char *const *keys) {
    for (; *keys; keys++)
        if (json_get(from, *keys))
            json_set(to, *keys, cJSON_Duplicate(json_get(from, *keys), TRUE));
}

cJSON *json_from_strings(GPtrArray *strings) {
    cJSON *array = cJSON_CreateArray();
    EACH (char, text, strings)
        cJSON_AddItemToArray(array, cJSON_CreateString(text));
    return array;
}

cJSON *json_append_object(cJSON *array) {
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(array, object);
    return object;
}

cJSON *json_load_state(const char *path, GError **error) {
    g_autofree char *text = NULL;
    g_autoptr(cJSON) state =
        g_file_get_contents(path, &text, NULL, NULL) ? json_parse(text, path, NULL) : NULL;
    double format = json_number(state, "format", 0);
    if (format > STATE_FORMAT) {
        error_set(error, ERROR_BROKEN, "%s has format %g, from a newer forge", path, format);
        return NULL;
    }
    return format > 0 ? g_steal_pointer(&state) : cJSON_CreateObject();
}

gboolean json_save_state(const char *path, cJSON *state, WriteMode mode, GError **error) {
    json_set(state, "format", cJSON_CreateNumber(STATE_FORMAT));
    g_autofree char *text = json_print(state, FALSE);
    return file_write(path, text, strlen(text), mode, error);
}
