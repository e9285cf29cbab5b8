/* Picks the stored runs of the newest commits. */
#pragma once

#include "history/lineage.h"
#include "results/baseline.h"

typedef struct {
    Store *store;
    Git git;
    const char *tip; /* A full hash. NULL outside git, where runs stand in the order of time. */
    const char *repo, *kind;
    GPtrArray *types;         /* Each is read up to the limit. NULL for all together. */
    const char *op;           /* A name or a glob. NULL for all. */
    const Likeness *likeness; /* NULL for any machine and variables. */
    guint limit;              /* Zero for none. */
    gboolean by_commit;       /* The limit counts commits, each with all its runs, and not runs. */
    /* Makes what is kept of a record. NULL for all but the results that `op` leaves out. */
    cJSON *(*digest)(const cJSON *record, void *user);
    void *user;
} RunQuery;

typedef struct {
    cJSON *record;
    Landmark *commit;
    gint64 time;
    guint track;      /* From 0. Runs share it if they have the same test, machine and variables. */
    gboolean on_line; /* Of its track: see lineage_trace(). */
} StoredRun;

typedef struct {
    Lineage *lineage;
    GPtrArray *list;     /* StoredRun: the newest commit first, and its last run first. */
    guint dirty, astray; /* Left out: runs of a modified tree, and of no ancestor of the tip. */
    gboolean cut;        /* The limit left some out. */
    gboolean shallow;    /* Those that are astray may be of ancestors that the clone lacks. */
    guint tracks;
} Runs;

Runs *runs_read(const RunQuery *query, GError **error);
void runs_free(Runs *runs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runs, runs_free)

/* Whether `op`, which may be NULL for all, selects this result of the record. */
gboolean runs_select(const char *op, const cJSON *record, const char *name);
