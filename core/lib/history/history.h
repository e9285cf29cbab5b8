/* Stored test results, laid along the commits. */
#pragma once

#include "results/baseline.h"
#include "results/compare.h"
#include "workspace/git.h"

/* A commit that has results. */
typedef struct {
    char *id;      /* The full hash. */
    char *subject; /* Valid UTF-8. */
    gint64 time;   /* Of the commit, in seconds since 1970. */
    guint index;   /* In Timeline.commits. */
} Landmark;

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
} Shift;

/* The runs of one test that may be compared with each other: the same machine and variables. */
typedef struct {
    char *type, *machine;
    cJSON *variables;
    const cJSON *newest; /* The record of its newest commit's last run, which may have failed. */
    GPtrArray *trends;   /* Trend, in the order first seen. */
} Track;

typedef struct {
    const Track *track;
    char *op, *unit;
    forge_direction better;
    GArray *points; /* Point, the oldest first. At least one. */
    GArray *shifts; /* Shift, the oldest first. */
    double noise;   /* A point's standard deviation, as a fraction of its level. NaN if unknown. */
} Trend;

typedef struct {
    GPtrArray *commits;  /* Landmark, the oldest first. */
    GPtrArray *records;  /* cJSON, the newest commit first. Failed runs too. */
    GPtrArray *tracks;   /* Track, that of the newest record first. */
    guint dirty, astray; /* Runs left out: of a modified tree, and of no ancestor of HEAD. */
} Timeline;

typedef struct {
    const char *repo;
    const char *type;  /* NULL for all. */
    const char *op;    /* A name or a glob. NULL for all. */
    guint limit;       /* The most runs of each type. Zero for all. */
    double regression; /* The smallest change to report, in percent. */
} TimelineRequest;

Timeline *timeline_read(Store *store, Git git, const TimelineRequest *request, GError **error);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)
