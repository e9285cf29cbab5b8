/* Sorts stored runs into tracks: those that may be compared with each other. */
#pragma once

#include "config/config.h"
#include "history/runs.h"

/* Sets runs->tracks, and each run's `track` and `on_line`. */
void tracks_assign(Runs *runs);
/* For each track, whether it has given way to the config's present variables: on its machine, a
 * track that has those instead began once it had ended. */
gboolean *tracks_superseded(const Runs *runs, const Config *config);
