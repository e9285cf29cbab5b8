#include "host/trace.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define ID_VARIABLE "FORGE_CORRELATION_ID"
/* Lines of an id, a tab and a JSON object. The name carries the format's version. */
#define INDEX_FILE "trace.1"

gboolean trace_begin(Host *host, const char *id, GError **error) {
    const char *inherited = g_getenv(ID_VARIABLE);
    id = id ? id : inherited && *inherited ? inherited : NULL;
    if (id && !text_is_file_name(id))
        return fail(error, ERROR_USAGE, "the correlation id '%s' " TEXT_FILE_NAME_RULE, id);
    g_autofree char *random = text_random_id();
    text_replace(&host->correlation_id, id ? g_strdup(id) : g_strdup_printf("run-%.12s", random));
    return TRUE;
}

void trace_stamp(const Host *host, cJSON *record) {
    json_set_text(record, "correlation_id", host->correlation_id);
    cJSON *labels = cJSON_CreateObject();
    g_autoptr(GPtrArray) keys = string_map_keys(host->labels);
    EACH (char, key, keys) {
        g_autofree char *value = mask_value(key, g_hash_table_lookup(host->labels, key));
        json_set_text(labels, key, value);
    }
    json_set(record, "labels", labels);
}

void trace_environment(const Host *host, GPtrArray *env) {
    g_ptr_array_add(env, g_strconcat(ID_VARIABLE "=", host->correlation_id, NULL));
    g_autoptr(GPtrArray) keys = string_map_keys(host->labels);
    EACH (char, key, keys) {
        g_autofree char *upper = g_ascii_strup(key, -1);
        g_ptr_array_add(env, g_strconcat("FORGE_LABEL_", upper, "=",
                                         g_hash_table_lookup(host->labels, key), NULL));
    }
}

gboolean trace_note(const Host *host, const char *kind, const char *repo, const char *where,
                    const char *summary, GError **error) {
    g_autoptr(cJSON) note = cJSON_CreateObject();
    g_autofree char *now = text_timestamp();
    json_set_text(note, "timestamp", now);
    json_set_text(note, "kind", kind);
    json_set_text(note, "repo", repo);
    json_set_text(note, g_str_equal(kind, "record") ? "id" : "path", where);
    json_set_text(note, "summary", summary);
    trace_stamp(host, note);
    g_autofree char *text = json_print(note, FALSE);
    g_autofree char *line = g_strconcat(host->correlation_id, "\t", text, NULL);
    g_autofree char *path = g_build_filename(host->home, INDEX_FILE, NULL);
    return file_append_line(path, line, WRITE_PLAIN, error);
}

cJSON *trace_read(const Host *host, const char *id, GError **error) {
    g_autofree char *path = g_build_filename(host->home, INDEX_FILE, NULL);
    FILE *index = fopen(path, "re");
    if (!index && errno != ENOENT) {
        error_set_errno(error, "cannot read %s", path);
        return NULL;
    }
    cJSON *notes = cJSON_CreateArray();
    g_autofree char *prefix = g_strconcat(id, "\t", NULL);
    g_autofree char *line = NULL;
    for (size_t room = 0; index && getline(&line, &room, index) > 0;)
        if (g_str_has_prefix(line, prefix))
            cJSON_AddItemToArray(notes, json_parse(line + strlen(prefix), path, NULL));
    if (index)
        (void)fclose(index);
    return notes;
}
