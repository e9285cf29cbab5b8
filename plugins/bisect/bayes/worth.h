/* What a probe is worth to one series, in bits per unit of cost. A run costs one. */
#pragma once

#include "belief.h"

/* How many runs it takes to tell, with some certainty, which side of the step a build is on. */
double worth_runs_per_build(const belief *self);

/* Adds to each commit's score a quick estimate of the worth of building it, if it has no runs yet
 * and `picks` are being built too. */
void worth_survey(const belief *self, double build_cost, const GArray *picks, double *scores);

/* The worth of building one commit, with the best number of runs. */
double worth_of_building(const belief *self, double build_cost, size_t commit);

/* The worth of a second build, on another worker, of a commit that is built or about to be. */
double worth_of_doubling(const belief *self, double build_cost, size_t commit);

/* The worth of one more run on a site that is built. INFINITY if leaving now would probably mean
 * building it again to confirm it. */
double worth_of_staying(const belief *self, double build_cost, size_t site_index);

/* The bits of doubt about where the quarry is. */
double worth_remaining(const belief *self);
