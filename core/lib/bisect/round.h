/* Makes the probes of one turn, each commit in a seat of its own, all at once. */
#pragma once

#include "bisect/probe.h"

typedef struct {
    const char *commit;
    size_t runs;
    const char *detail;  /* For the line that announces its build. May be NULL. */
    gboolean until_pass; /* It ends at the first pass, and only at the second timeout. */
} Request;

/* Uses the first `width` seats, and no more requests than that. The probes are added to the
 * prober's. A seat on a new machine then tests a known commit too. A request ends early after a
 * probe that did not build or timed out. */
gboolean round_play(Prober *prober, guint width, const GArray *requests, GError **error);
/* Likewise, with a request for each seat. One whose commit is NULL sits out. */
gboolean round_play_seated(Prober *prober, guint width, const Request *requests, GError **error);
/* Tells the user that a commit is about to be built. */
void round_announce(const Prober *prober, guint visit, const char *commit, const char *detail);
