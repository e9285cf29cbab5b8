#include "history/history.h"

#include "base/list.h"
#include "history/levels.h"

/* A trend in the making. */
typedef struct {
    Trend *trend;
    GArray *values; /* Of the runs of its last point. */
} Growth;

typedef struct {
    Timeline *timeline;
    const Config *config;
    GHashTable *healths, *growths; /* By keys that tell them apart. */
} Builder;

static void trend_free(gpointer data) {
    Trend *trend = data;
    g_free(trend->op);
    g_free(trend->unit);
    g_array_unref(trend->points);
    g_array_unref(trend->shifts);
    g_free(trend);
}

static void growth_free(gpointer data) {
    g_array_unref(((Growth *)data)->values);
    g_free(data);
}

static void health_free(gpointer data) {
    g_array_unref(((Health *)data)->checkups);
    g_free(data);
}

static void track_free(gpointer data) {
    Track *track = data;
    g_ptr_array_unref(track->runs);
    g_ptr_array_unref(track->trends);
    g_ptr_array_unref(track->healths);
    g_free(track);
}

static Track *track_new(const StoredRun *newest, TrackFate fate) {
    const cJSON *record = newest->record;
    Track *track = g_new(Track, 1);
    *track = (Track){.number = newest->track,
                     .type = json_text(record, "type", ""),
                     .machine = json_text(record, "machine", ""),
                     .variables = json_get(record, "variables"),
                     .newest = record,
                     .fate = fate,
                     .runs = g_ptr_array_new(),
                     .trends = g_ptr_array_new_with_free_func(trend_free),
                     .healths = g_ptr_array_new_with_free_func(health_free)};
    return track;
}

static char *health_key(const Track *track, const char *op) {
    return g_strdup_printf("%u %s", track->number, op ? op : "");
}

static void add_checkup(Builder *builder, Track *track, const StoredRun *run) {
    const char *op = json_text(run->record, "op", NULL);
    g_autofree char *key = health_key(track, op);
    Health *health = g_hash_table_lookup(builder->healths, key);
    if (!health) {
        health = g_new(Health, 1);
        *health = (Health){.op = op, .checkups = g_array_new(FALSE, FALSE, sizeof(Checkup))};
        g_hash_table_insert(builder->healths, g_steal_pointer(&key), health);
        g_ptr_array_add(track->healths, health);
    }
    GArray *checkups = health->checkups;
    if (!checkups->len || g_array_index(checkups, Checkup, checkups->len - 1).commit != run->commit)
        g_array_append_vals(checkups, &(Checkup){.commit = run->commit}, 1);
    Checkup *last = &g_array_index(checkups, Checkup, checkups->len - 1);
    ++*(record_succeeded(run->record) ? &last->passed : &last->failed);
    health->newest = run->record;
    health->passed = record_succeeded(run->record) ? run->commit : health->passed;
}

static Growth *growth_of(Builder *builder, Track *track, const Series *series) {
    g_autofree char *key = g_strdup_printf("%u %s\n%s", track->number, series->name, series->unit);
    Growth *growth = g_hash_table_lookup(builder->growths, key);
    if (growth)
        return growth;
    const Task *test = config_test(builder->config, track->type, NULL);
    Trend trend = {.track = track,
                   .op = g_strdup(series->name),
                   .unit = g_strdup(series->unit),
                   .better = test ? task_direction(test) : FORGE_NO_DIRECTION,
                   .points = g_array_new(FALSE, FALSE, sizeof(Point)),
                   .shifts = g_array_new(FALSE, FALSE, sizeof(LevelShift))};
    growth = g_new(Growth, 1);
    *growth = (Growth){g_memdup2(&trend, sizeof trend), g_array_new(FALSE, FALSE, sizeof(double))};
    g_hash_table_insert(builder->growths, g_steal_pointer(&key), growth);
    g_ptr_array_add(track->trends, growth->trend);
    return growth;
}

static void close_point(Growth *growth) {
    GArray *points = growth->trend->points;
    Point *last = &g_array_index(points, Point, points->len - 1);
    last->value = aggregate_values(AGGREGATE_MEDIAN, growth->values);
    last->runs = growth->values->len;
    g_array_set_size(growth->values, 0);
}

static void add_value(Growth *growth, const StoredRun *run, const Series *series) {
    Trend *trend = growth->trend;
    if (trend->points->len && trend_point(trend, trend->points->len - 1)->commit != run->commit)
        close_point(growth);
    if (!growth->values->len)
        g_array_append_vals(trend->points, &(Point){.commit = run->commit}, 1);
    g_array_append_val(growth->values, series->value);
    trend->selector = json_text(run->record, "op", NULL);
    trend->better = series->better ? series->better : trend->better;
}

static void add_run(Builder *builder, Track *track, const StoredRun *run) {
    GPtrArray *commits = builder->timeline->commits;
    if (!commits->len || commits->pdata[commits->len - 1] != run->commit) {
        run->commit->index = commits->len;
        g_ptr_array_add(commits, run->commit);
    }
    add_checkup(builder, track, run);
    g_autoptr(Measurement) measurement =
        record_succeeded(run->record) ? measurement_from_json(run->record) : NULL;
    if (measurement)
        EACH (Series, series, measurement->series)
            if (!g_str_equal(series->unit, "pass"))
                add_value(growth_of(builder, track, series), run, series);
}

static gboolean is_retired(const Builder *builder, const Trend *trend) {
    g_autofree char *key = health_key(trend->track, trend->selector);
    const Health *health = g_hash_table_lookup(builder->healths, key);
    return trend->track->fate == TRACK_SUPERSEDED ||
           health->passed != trend_point(trend, trend->points->len - 1)->commit;
}

static void build(Builder *builder, double regression) {
    Timeline *timeline = builder->timeline;
    GPtrArray *runs = timeline->runs->list;
    g_autofree TrackFate *fates = tracks_fates(timeline->runs, builder->config);
    g_autofree Track **tracks = g_new0(Track *, timeline->runs->tracks);
    EACH (StoredRun, run, runs) {
        g_ptr_array_add(timeline->records, run->record);
        if (run->on_line && !tracks[run->track])
            g_ptr_array_add(timeline->tracks,
                            tracks[run->track] = track_new(run, fates[run->track]));
        if (run->on_line)
            g_ptr_array_add(tracks[run->track]->runs, run);
    }
    for (guint i = runs->len; i-- > 0;) {
        const StoredRun *run = runs->pdata[i];
        if (run->on_line)
            add_run(builder, tracks[run->track], run);
    }
    g_autoptr(GList) growths = g_hash_table_get_values(builder->growths);
    for (const GList *link = growths; link; link = link->next) {
        Trend *trend = ((Growth *)link->data)->trend;
        close_point(link->data);
        trend->retired = is_retired(builder, trend);
        levels_find(trend, regression, LEVELS_RISK / g_hash_table_size(builder->growths));
    }
}

Timeline *timeline_read(const RunQuery *query, const Config *config, double regression,
                        GError **error) {
    Runs *runs = runs_read(query, error);
    if (!runs)
        return NULL;
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){runs, g_ptr_array_new(), g_ptr_array_new(),
                           g_ptr_array_new_with_free_func(track_free)};
    g_autoptr(GHashTable) healths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) growths =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, growth_free);
    build(&(Builder){timeline, config, healths, growths}, regression);
    return timeline;
}

void timeline_free(Timeline *timeline) {
    g_ptr_array_unref(timeline->tracks);
    g_ptr_array_unref(timeline->records);
    g_ptr_array_unref(timeline->commits);
    runs_free(timeline->runs);
    g_free(timeline);
}
