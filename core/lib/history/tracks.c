#include "history/tracks.h"

#include "base/list.h"
#include "engine/engine.h"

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

static gboolean was_given(const cJSON *record, const char *name) {
    const cJSON *given = NULL;
    cJSON_ArrayForEach (given, json_get(record, "given"))
        if (g_strcmp0(given->valuestring, name) == 0)
            return TRUE;
    /* A record that does not say may have had any from the command line. */
    return !json_get(record, "given");
}

/* Its fate, if the test has run again since. */
static TrackFate compare_with_config(const cJSON *record, const Config *config) {
    const cJSON *variables = json_get(record, "variables"), *variable = NULL;
    TrackFate fate = TRACK_CURRENT;
    cJSON_ArrayForEach (variable, variables) {
        const char *name = variable->string;
        const char *now = name ? json_text(config->vars, name, NULL) : NULL;
        if (name && !was_given(record, name) &&
            !record_variable_is(name, variable->valuestring, now))
            fate = MAX(fate, now ? TRACK_SUPERSEDED : TRACK_CONTINUED);
    }
    cJSON_ArrayForEach (variable, config->vars)
        if (variables && engine_records_variable(variable->string, variable->valuestring) &&
            !json_get(variables, variable->string))
            fate = MAX(fate, TRACK_CONTINUED);
    return fate;
}

static char *test_and_machine(const cJSON *record) {
    return g_strjoin("\t", json_text(record, "type", ""), json_text(record, "machine", ""), NULL);
}

TrackFate *tracks_fates(const Runs *runs, const Config *config) {
    g_autofree const StoredRun **last = g_new0(const StoredRun *, runs->tracks);
    EACH (StoredRun, run, runs->list)
        if (!last[run->track] || run->time > last[run->track]->time)
            last[run->track] = run;
    /* Of each test on each machine, the last run with the present values. */
    g_autoptr(GHashTable) current = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TrackFate *fates = g_new0(TrackFate, runs->tracks);
    for (guint i = 0; i < runs->tracks; i++) {
        if (!last[i] || (fates[i] = compare_with_config(last[i]->record, config)))
            continue;
        g_autofree char *key = test_and_machine(last[i]->record);
        const StoredRun *known = g_hash_table_lookup(current, key);
        if (!known || known->time < last[i]->time)
            g_hash_table_replace(current, g_steal_pointer(&key), (StoredRun *)last[i]);
    }
    for (guint i = 0; i < runs->tracks; i++) {
        g_autofree char *key = fates[i] ? test_and_machine(last[i]->record) : NULL;
        const StoredRun *successor = key ? g_hash_table_lookup(current, key) : NULL;
        fates[i] = successor && successor->time > last[i]->time ? fates[i] : TRACK_CURRENT;
    }
    return fates;
}
