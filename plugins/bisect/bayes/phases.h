/* Slow phases: stretches of consecutive runs on a card that are worse for no fault of any commit.
 */
#pragma once

#include "regression.h"

/* The stretches of a design's blocks that could be a phase. */
GArray *phases_list(const design *data);

/* Adds to a solved fit the phases that explain its runs best, at least one, and their prior to its
 * evidence. Returns false if there is no room for any. */
bool phases_fit(regression *solved, const design *data, const whitened *white,
                const GArray *stretches);
