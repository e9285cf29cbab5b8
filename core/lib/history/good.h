/* The last commit that the stored results show to be good. */
#pragma once

#include "history/history.h"

typedef struct {
    char *commit; /* NULL if there is none. */
    char *reason; /* Why it, in a few words. */
} KnownGood;

void known_good_clear(KnownGood *good);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KnownGood, known_good_clear)

/* Each looks among the ancestors of query->tip, which is the bad commit. */

/* For a search by pass or fail: the last on which every run passed. */
gboolean known_good_passing(const RunQuery *query, KnownGood *good, GError **error);
/* The last on which the suite's case passed. */
gboolean known_good_case(const RunQuery *query, const char *id, KnownGood *good, GError **error);
/* For a search by numbers: the last before the regressions that are still there, or else the last
 * that passed. */
gboolean known_good_measured(const RunQuery *query, const Config *config,
                             const BisectConfig *settings, KnownGood *good, GError **error);
