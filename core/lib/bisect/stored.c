#include "bisect/stored.h"

enum { MOST_PER_COMMIT = 4 };

typedef struct {
    const Engine *engine;
    const Likeness *likeness;
    const Graph *graph;
    const Symptom *symptom;
    guint8 *counts;
    size_t commit; /* Of the record in hand. */
    GPtrArray *observations;
} Reader;

static gboolean is_in_range(const forge_record *record, void *user) {
    Reader *reader = user;
    return graph_find(reader->graph, record->commit, &reader->commit) &&
           reader->counts[reader->commit] < MOST_PER_COMMIT;
}

static gboolean read_values(const Reader *reader, const cJSON *record, double *values) {
    if (reader->symptom->pass_fail) {
        *values = record_succeeded(record) ? 0 : 1;
        return g_strcmp0(json_text(record, "op", NULL), engine_op(reader->engine)) == 0;
    }
    g_autoptr(Measurement) stored = record_succeeded(record) ? measurement_from_json(record) : NULL;
    return stored && symptom_values(reader->symptom, stored, record_is_imported(record), values);
}

static gboolean take(const cJSON *record, void *user) {
    Reader *reader = user;
    g_autofree char *objection = baseline_objection(reader->likeness, record, TRUE);
    g_autofree double *values = g_new(double, reader->symptom->series->len);
    if (!objection && read_values(reader, record, values)) {
        forge_observation observation = {.size = sizeof observation,
                                         .commit = reader->commit,
                                         .values = g_steal_pointer(&values)};
        g_ptr_array_add(reader->observations, g_memdup2(&observation, sizeof observation));
        reader->counts[reader->commit]++;
    }
    return !reader->engine->host->stop_signal;
}

static void observation_free(gpointer data) {
    g_free((double *)((forge_observation *)data)->values);
    g_free(data);
}

GPtrArray *stored_observations(Engine *engine, Store *store, const Likeness *likeness,
                               const Graph *graph, const Symptom *symptom) {
    g_autofree guint8 *counts = g_new0(guint8, graph->commits->len);
    Reader reader = {engine,
                     likeness,
                     graph,
                     symptom,
                     counts,
                     0,
                     g_ptr_array_new_with_free_func(observation_free)};
    forge_query query = {sizeof query, likeness->repo, "test", likeness->type, NULL};
    g_autoptr(GError) error = NULL;
    if (!store_visit(store, &query, is_in_range, take, &reader, &error))
        host_say(engine->host, SAY_WARNING, "searching without stored results: %s", error->message);
    return reader.observations;
}
