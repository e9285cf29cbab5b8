/* Sorts stored runs into tracks: those that may be compared with each other. */
#pragma once

#include "config/config.h"
#include "history/runs.h"

/* Sets runs->tracks, and each run's `track` and `on_line`. */
void tracks_assign(Runs *runs);
/* For each track, whether the config has since changed a variable that it took from there, and its
 * test has run on its machine with the new value. */
gboolean *tracks_superseded(const Runs *runs, const Config *config);
