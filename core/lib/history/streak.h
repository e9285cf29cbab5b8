/* Whether a test or a case fails now, and since when. */
#pragma once

#include "history/history.h"

/* The runs of one test or case on one machine with the same variables, as seen from the newest. */
typedef struct {
    const cJSON *newest;
    gboolean failing, closed;
    gboolean wavers;           /* It has also passed at a commit at which it fails. */
    guint failures;            /* In a row. */
    const char *until, *since; /* The newest commit of those, and the oldest. "" outside git. */
    const char *good;          /* The commit before it that passed, or NULL. */
} Streak;

/* Takes the runs from the newest commit's last one backwards, and borrows them. */
void streak_extend(Streak *streak, const cJSON *run, const char *commit, gboolean failed);
/* Whether a test run says how the test fares with `op`, which is NULL for all operators. */
gboolean streak_speaks_for(const cJSON *run, const char *op);
Streak streak_of_test(const Track *track, const Health *health);
