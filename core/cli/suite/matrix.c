#include "matrix.h"

#include "base/limits.h"
#include "base/list.h"
#include "config/template.h"

#include <string.h>

typedef struct {
    const char *name;
    GPtrArray *values; /* Borrowed. */
} Axis;

static void axis_free(gpointer data) {
    g_ptr_array_unref(((Axis *)data)->values);
    g_free(data);
}

/* A list, such as the shape [8, 128], is the text "8,128". NULL for anything deeper. */
static char *read_value(const cJSON *value, GStringChunk *texts) {
    if (!cJSON_IsArray(value))
        return value->valuestring;
    g_autoptr(GString) text = g_string_new(NULL);
    for (const cJSON *part = value->child; part; part = part->next) {
        if (!part->valuestring)
            return NULL;
        g_string_append_printf(text, "%s%s", part == value->child ? "" : ",", part->valuestring);
    }
    return g_string_chunk_insert(texts, text->str);
}

static GPtrArray *read_axes(const Definition *definition, GStringChunk *texts) {
    g_autoptr(GPtrArray) axes = g_ptr_array_new_with_free_func(axis_free);
    const cJSON *matrix = json_get(definition->node, "matrix");
    check_variable_names(definition->problems, definition->body->path, definition->node, "matrix");
    if (!problems_limit(definition->problems, matrix, definition->body->path,
                        (size_t)cJSON_GetArraySize(matrix), LIMIT_MATRIX_NAMES,
                        "names in a matrix"))
        return NULL;
    for (const cJSON *list = cJSON_IsObject(matrix) ? matrix->child : NULL; list;
         list = list->next) {
        if (key_is_comment(list->string))
            continue;
        Axis *axis = g_memdup2(&(Axis){list->string, g_ptr_array_new()}, sizeof(Axis));
        g_ptr_array_add(axes, axis);
        for (const cJSON *value = cJSON_IsArray(list) ? list->child : NULL; value;
             value = value->next)
            g_ptr_array_add(axis->values, read_value(value, texts));
        if (!axis->values->len || g_ptr_array_find(axis->values, NULL, NULL)) {
            g_autofree char *path =
                g_strdup_printf("%s.matrix.%s", definition->body->path, list->string);
            problems_add(definition->problems, list, path, "expected a list of one value or more");
            return NULL;
        }
    }
    return g_steal_pointer(&axes);
}

/* Each value replaces its {name} in the id, or else follows the id after a '-'. */
static char *make_id(const char *written, GPtrArray *values) {
    GString *id = g_string_new(written);
    for (guint i = 0; i + 1 < values->len && id->len <= LIMIT_KEY_BYTES; i += 2) {
        g_autofree char *placeholder = g_strdup_printf("{%s}", (const char *)values->pdata[i]);
        g_autofree char *word =
            g_strdelimit(g_strdelimit(g_strdup(values->pdata[i + 1]), ",", 'x'), "/ *?[]", '_');
        if (!g_string_replace(id, placeholder, word, 0))
            g_string_append_printf(id, "-%s", word);
    }
    return g_string_free(id, FALSE);
}

guint64 matrix_count(const cJSON *node) {
    guint64 count = 1;
    const cJSON *list = NULL;
    cJSON_ArrayForEach (list, json_get(node, "matrix"))
        if (list->string && !key_is_comment(list->string))
            count = MIN(count * (guint64)MAX(cJSON_GetArraySize(list), 1), G_MAXUINT);
    return count;
}

void matrix_expand(const Definition *definition, GStringChunk *texts, CaseSink add, void *user) {
    g_autoptr(GPtrArray) axes = read_axes(definition, texts);
    guint64 count = axes ? matrix_count(definition->node) : 0;
    for (guint64 index = 0; index < count; index++) {
        GPtrArray *values = g_ptr_array_sized_new(2 * axes->len);
        guint64 stride = count;
        EACH (Axis, axis, axes) {
            stride /= axis->values->len;
            g_ptr_array_add(values, (char *)axis->name);
            g_ptr_array_add(values, axis->values->pdata[index / stride % axis->values->len]);
        }
        if (!add(definition, make_id(definition->id, values), values, user))
            return;
    }
}
