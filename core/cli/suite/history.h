/* How each case has done in the stored runs, and its class. */
#pragma once

#include "cases.h"
#include "store/store.h"

typedef struct {
    GString *runs;    /* '.' or 'F' for each first attempt, the newest first. */
    gboolean was_red; /* Its newest run did not recover, or was critical. */
} History;

/* A History for each id of `cases`, of `most` runs at most. If *error is set, they lack some. */
GHashTable *history_read(Store *store, const Config *config, GPtrArray *cases, guint most,
                         GError **error);
double history_failure_rate(const History *history);
/* too_new, stable, flake, quarantine or real_fail. */
const char *history_class(const History *history, const Case *item, const Policy *policy);
