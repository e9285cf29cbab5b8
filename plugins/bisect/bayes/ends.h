/* Runs that the ends need, whatever they are worth in bits. */
#pragma once

#include "planner.h"

/* The end that must be run before anything can be inferred, or NOWHERE. */
size_t ends_unmeasured(const planner *self);

/* A handful of runs can agree by luck, and one visit to each end says nothing of how visits differ.
 * Asks for runs if either could have cleared a series wrongly. */
bool ends_double_check(planner *self);
