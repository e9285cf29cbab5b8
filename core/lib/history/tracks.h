/* Sorts stored runs into tracks: those that may be compared with each other. */
#pragma once

#include "config/config.h"
#include "history/runs.h"

/* Sets runs->tracks, and each run's `track` and `on_line`. */
void tracks_assign(Runs *runs);

/* Whether a track has given way to one with the config's present variables: its test has since run
 * with those on its machine. */
typedef enum {
    TRACK_CURRENT,
    TRACK_CONTINUED, /* Variables were added or removed, so its regressions still say something. */
    TRACK_SUPERSEDED /* One has another value. */
} TrackFate;

/* One for each track. */
TrackFate *tracks_fates(const Runs *runs, const Config *config);
