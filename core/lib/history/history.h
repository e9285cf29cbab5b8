/* Stored test results, laid along the commits. */
#pragma once

#include "config/config.h"
#include "history/tracks.h"
#include "results/compare.h"

/* What the runs of one commit gave for one operator. */
typedef struct {
    const Landmark *commit;
    double value; /* The median of the runs. */
    guint runs;
} Point;

/* A lasting change of level. */
typedef struct {
    guint at;             /* The first point on the new level. */
    guint good, bad;      /* The points between which a bisect is sure to find it. */
    double before, after; /* The levels. */
    double percent;
    Verdict verdict; /* Regressed or improved; VERDICT_NONE if the direction is unknown. */
    gboolean stands; /* It is a regression that is still there. */
} LevelShift;

typedef struct {
    const Landmark *commit;
    guint passed, failed;
} Checkup;

/* How a test fared with one value of --op. */
typedef struct {
    const char *op;         /* NULL without --op. */
    GArray *checkups;       /* Checkup, the oldest first. At least one. */
    const cJSON *newest;    /* The record of its newest commit's last run. */
    const Landmark *passed; /* The newest commit with a run that passed, or NULL. */
} Health;

/* The runs of one test that may be compared with each other: the same machine and variables. */
typedef struct {
    guint number;    /* As in StoredRun. */
    GPtrArray *runs; /* StoredRun: those on its line, the newest first. */
    const char *type;
    const char *machine;    /* "" in the Python tool's records. */
    const cJSON *variables; /* May be NULL. */
    const cJSON *newest;    /* The record of its newest commit's last run, which may have failed. */
    TrackFate fate;
    GPtrArray *trends;  /* Trend, in the order first seen. */
    GPtrArray *healths; /* Health, likewise. */
} Track;

typedef struct {
    const Track *track;
    char *op, *unit;
    const char *selector; /* The --op of its newest run, or NULL. */
    forge_direction better;
    GArray *points; /* Point, the oldest first. At least one. */
    GArray *shifts; /* LevelShift, the oldest first. */
    double noise;   /* A point's standard deviation, as a fraction of its level. NaN if unknown. */
    gboolean retired; /* Its track is superseded, or a later commit passed without this result. */
} Trend;

typedef struct {
    Runs *runs;
    GPtrArray *commits; /* Landmark: those with a run on its line, the oldest first. */
    GPtrArray *records; /* cJSON, the newest commit first. Failed runs and side branches too. */
    GPtrArray *tracks;  /* Track, that of the newest record first. */
} Timeline;

/* `regression` is the smallest change to report, in percent. */
Timeline *timeline_read(const RunQuery *query, const Config *config, double regression,
                        GError **error);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

static inline const Point *trend_point(const Trend *trend, guint index) {
    return &g_array_index(trend->points, Point, index);
}

static inline LevelShift *trend_shift(const Trend *trend, guint index) {
    return &g_array_index(trend->shifts, LevelShift, index);
}
