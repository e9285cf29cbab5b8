/* Finds the stored results that a run may be compared with. */
#pragma once

#include "results/measurement.h"
#include "store/store.h"

/* What two runs must share, beside their unit. */
typedef struct {
    const char *repo, *type, *machine;
    cJSON *variables;
    const char *op;    /* May be NULL, and may differ. */
    GHashTable *given; /* Those of the command line, by name. Only for likeness_to_json(). */
} Likeness;

void likeness_clear(Likeness *likeness);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Likeness, likeness_clear)
/* Adds to a record "machine", "variables", and as "given" the names of those of the command line.
 */
void likeness_to_json(const Likeness *likeness, cJSON *record);

/* Why a record cannot stand beside such a run, or NULL if it can. With `for_commit`, it must stand
 * for its commit, which a dirty run does not. */
char *baseline_objection(const Likeness *likeness, const cJSON *record, gboolean for_commit);

typedef struct {
    Measurement *measurement; /* For each operator, its newest like result. */
    cJSON *sources;           /* The records that they are from: id, commit, timestamp and flags. */
    GPtrArray *
        missing; /* The results that the first of them has, of the same --op, and this run lacks. */
    /* Why a record that was left out does not serve, or NULL: the newest that is `unlike`, else the
     * newest of all. */
    char *objection;
    /* There are earlier results of this test, and they differ. A failed run is none, nor is a run
     * of another --op. */
    gboolean unlike;
} Baseline;

void baseline_clear(Baseline *baseline);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Baseline, baseline_clear)

/* The newest runs of a commit, read before a test so that the store is not needed after it. */
typedef struct {
    GPtrArray *records; /* cJSON */
    gboolean complete;  /* The commit has no others. */
} Shortlist;

void shortlist_free(Shortlist *shortlist);

/* Looks for any like run of `commit`. Finding none is no error: `sources` is then empty. */
Shortlist *baseline_preview(Store *store, const Likeness *likeness, const char *commit,
                            Baseline *baseline, GError **error);
/* Looks among the runs of `commit`, or with NULL among all, for the operators of `current`. It asks
 * the store only if `shortlist`, which may be NULL, is not enough. */
gboolean baseline_find(Store *store, const Likeness *likeness, const char *commit,
                       const Shortlist *shortlist, const Measurement *current, Baseline *baseline,
                       GError **error);
