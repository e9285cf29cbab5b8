/* The least-squares fit of a story, with the level, the terms' sizes and the noise integrated out.
 */
#pragma once

#include "design.h"
#include "model.h"

enum { MAX_PHASES = 8, MAX_TERMS = 1 + MAX_STEPS + 1 + MAX_PHASES };

/* A column of a whitened design, less another unless that is NOWHERE. */
typedef struct term {
    size_t column, less;
} term;

typedef struct regression {
    /* The terms are the level, the steps, the ramp if there is one, and the phases. */
    size_t steps, phases, count;
    term terms[MAX_TERMS];
    double factor[MAX_TERMS * MAX_TERMS];
    double projection[MAX_TERMS];
    double squares, freedom, variance; /* Of the noise. */
    double evidence;                   /* The log of the probability of the runs. */
} regression;

/* A term's entry in a row that has one for each column. */
static inline double term_in(term which, const double *row) {
    return row[which.column] - (which.less == NOWHERE ? 0 : row[which.less]);
}

/* Fills the rest from the terms. Returns false if they cannot be told apart, as can happen around
 * merges. */
bool regression_solve(regression *self, const design *data, const whitened *white);

/* Turns a row with an entry for each column into a combination of the projections. */
void regression_express(const regression *self, const double *row, double *weights);

/* The sum of the terms after the level that have a bit in `group`. `weights`, unless NULL, gets it
 * as a combination of the projections. */
step_fit regression_sum(const regression *self, unsigned group, double *weights);
