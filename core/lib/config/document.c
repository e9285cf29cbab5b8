#include "config/document.h"

#include "base/decoder.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/text.h"
#include "config/yaml.h"

#include <math.h>
#include <string.h>

static gboolean has_extension(const char *name, const char *extension) {
    const char *dot = strrchr(name, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

gboolean document_has_extension(const char *name) {
    return has_extension(name, ".json") || has_extension(name, ".yaml") ||
           has_extension(name, ".yml");
}

void document_spell(cJSON *node) {
    if (cJSON_IsNumber(node))
        node->valuestring = text_from_number(node->valuedouble);
    else if (cJSON_IsBool(node))
        node->valuestring = g_strdup(cJSON_IsTrue(node) ? "true" : "false");
}

static void spell(Problems *problems, cJSON *node, const char *path) {
    if (cJSON_IsNumber(node) && !(fabs(node->valuedouble) < 1e15))
        problems_add(problems, node, path, "this number %s; put it in quotes",
                     isfinite(node->valuedouble) ? "has too many digits to keep" : "is not finite");
    document_spell(node);
}

/* `path` is the node's key path, and is left as it came. */
static gboolean prepare(Problems *problems, cJSON *node, GString *path, Volume *volume,
                        GError **error) {
    if (!node->valuestring)
        spell(problems, node, path->str);
    if (!volume_add(volume, node))
        return fail(error, ERROR_USAGE, "%s: with this file, the suites pass " VOLUME_RULE,
                    problems->file, VOLUME_LIMITS);
    g_autoptr(GHashTable) keys =
        cJSON_IsObject(node) ? g_hash_table_new(g_str_hash, g_str_equal) : NULL;
    gsize length = path->len;
    guint index = 0;
    for (cJSON *child = node->child; child; child = child->next, g_string_truncate(path, length)) {
        if (keys && strlen(child->string) > LIMIT_KEY_BYTES)
            return fail(error, ERROR_USAGE,
                        "%s: the key '%.40s...' is longer than the limit of %d bytes",
                        problems->file, child->string, LIMIT_KEY_BYTES);
        if (keys)
            g_string_append(g_string_append(path, length ? "." : ""), child->string);
        else
            g_string_append_printf(path, "[%u]", index++);
        if (keys && !key_is_comment(child->string) && !g_hash_table_add(keys, child->string))
            problems_add(problems, child, path->str, "this key is given twice");
        if (!prepare(problems, child, path, volume, error))
            return FALSE;
    }
    return TRUE;
}

static cJSON *parse(Problems *problems, GError **error) {
    const char *path = problems->file;
    g_autofree char *text = decoder_read_all(path, NULL, LIMIT_DOCUMENT_BYTES, error);
    if (text && (has_extension(path, ".yaml") || has_extension(path, ".yml")))
        return yaml_parse(text, path, problems->lines, error);
    return text && json_check_shape(text, path, LIMIT_DOCUMENT_DEPTH, LIMIT_DOCUMENT_VALUES, error)
               ? json_parse(text, path, error)
               : NULL;
}

cJSON *document_read(Problems *problems, Volume *volume, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) root = parse(problems, &cause);
    if (!cJSON_IsObject(root)) {
        error_set(error, ERROR_USAGE, "%s%s", cause ? cause->message : problems->file,
                  cause                ? ""
                  : cJSON_IsNull(root) ? ": it is empty"
                                       : ": expected an object with keys at the top");
        return NULL;
    }
    g_autoptr(GString) path = g_string_new(NULL);
    return prepare(problems, root, path, volume ? volume : &(Volume){0}, error)
               ? g_steal_pointer(&root)
               : NULL;
}
