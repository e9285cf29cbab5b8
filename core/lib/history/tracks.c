#include "history/tracks.h"

#include "base/list.h"
#include "base/text.h"

static char *key_of(const cJSON *record) {
    g_autoptr(GPtrArray) parts = strings_new();
    const cJSON *variable = NULL;
    cJSON_ArrayForEach (variable, json_get(record, "variables"))
        if (variable->string && variable->valuestring)
            g_ptr_array_add(parts, g_strconcat(variable->string, "=", variable->valuestring, NULL));
    g_ptr_array_sort(parts, strings_compare);
    g_autofree char *variables = g_strjoinv("\n", (char **)strings_view(parts));
    return g_strjoin("\t", json_text(record, "type", ""), json_text(record, "machine", ""),
                     variables, NULL);
}

void tracks_assign(Runs *runs) {
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    EACH (StoredRun, run, runs->list) {
        g_autofree char *key = key_of(run->record);
        if (!g_hash_table_contains(numbers, key)) {
            g_hash_table_insert(numbers, g_strdup(key), GUINT_TO_POINTER(lines->len));
            g_ptr_array_add(lines, g_hash_table_new(NULL, NULL));
        }
        run->track = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, key));
        g_hash_table_add(lines->pdata[run->track], run->commit);
    }
    runs->tracks = lines->len;
    EACH (GHashTable, line, lines)
        lineage_trace(runs->lineage, line);
    EACH (StoredRun, run, runs->list)
        run->on_line = g_hash_table_contains(lines->pdata[run->track], run->commit);
}

typedef struct {
    const StoredRun *first, *last; /* In time. */
} Span;

/* Whether each of the `names` has in `newer` the value that it has in `older`, or the config's. */
static gboolean follows_config(const cJSON *names, const cJSON *older, const cJSON *newer,
                               const Config *config) {
    const cJSON *variable = NULL;
    cJSON_ArrayForEach (variable, names) {
        const char *name = variable->string ? variable->string : "";
        const char *value = json_text(newer, name, NULL);
        if (g_strcmp0(value, json_text(older, name, NULL)) != 0 &&
            !record_variable_is(name, value, json_text(config->vars, name, NULL)))
            return FALSE;
    }
    return TRUE;
}

static gboolean succeeds(Span newer, Span older, const Config *config) {
    if (newer.first->time <= older.last->time ||
        newer.last->commit->order < older.last->commit->order)
        return FALSE;
    const cJSON *was = older.last->record, *is = newer.last->record;
    for (const char *const *key = ARGS("type", "machine"); *key; key++)
        if (!g_str_equal(json_text(was, *key, ""), json_text(is, *key, "")))
            return FALSE;
    was = json_get(was, "variables");
    is = json_get(is, "variables");
    return follows_config(was, was, is, config) && follows_config(is, was, is, config);
}

gboolean *tracks_superseded(const Runs *runs, const Config *config) {
    g_autofree Span *spans = g_new0(Span, runs->tracks);
    EACH (StoredRun, run, runs->list) {
        Span *span = &spans[run->track];
        span->first = !span->first || run->time < span->first->time ? run : span->first;
        span->last = !span->last || run->time > span->last->time ? run : span->last;
    }
    gboolean *superseded = g_new0(gboolean, runs->tracks);
    for (guint i = 0; i < runs->tracks; i++)
        for (guint j = 0; spans[i].last && j < runs->tracks && !superseded[i]; j++)
            superseded[i] = spans[j].last && succeeds(spans[j], spans[i], config);
    return superseded;
}
