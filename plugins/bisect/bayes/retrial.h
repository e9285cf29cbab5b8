/* A slow phase can make a whole visit look bad, and runs cannot show that it did not. So whatever
 * the posterior says, no verdict on measurements rests on a single visit that looks bad. */
#pragma once

#include "view.h"

/* What a commit still lacks before it can be named as a culprit. All zero: nothing. */
typedef struct retrial {
    /* Since its first run, a run of a commit before it, which shows that any phase was over. */
    bool control;
    bool visit;  /* A second visit. */
    double runs; /* After the control. */
} retrial;

/* How many runs a second visit takes. */
double retrial_runs(const view *seen);

/* Whether a culprit that is still to be found should be expected to need one. */
bool retrial_is_usual(const view *seen);
retrial retrial_of_culprit(const view *seen, size_t commit);

/* The end that needs another visit before the series can be called unchanged, or NOWHERE. */
size_t retrial_of_ends(const view *seen);
