/* Measurements as a regression: value = level + steps + drift + visit + card + noise. Whitening by
 * the covariance of the last four makes any story an ordinary least-squares fit. */
#pragma once

#include "view.h"

/* How a machine misbehaves. Variances are relative to that of one run's noise. */
typedef struct habit {
    double visit; /* An offset that all runs of a visit share. */
    double drift; /* A random walk, per run, which comes with a steady trend. */
    double cards; /* How much more than usual the cards differ, relative to the usual variance. */
    bool phases;  /* Now and then a card is slower for a while. */
    bool ramp;    /* Besides its steps, the level changes a little with every commit. */
} habit;

/* A few runs of one visit, pooled to keep the matrices small. */
typedef struct block {
    size_t site, visit, device;
    bool opens; /* It is the first of its visit. */
    double count, mean, time;
} block;

typedef struct design {
    const view *seen;
    GArray *blocks; /* Card by card, in the order of time. */
    double runs;
    double scatter; /* The sum of squares that no story can explain. */
    double card;    /* The variance between cards, relative as in a habit. */
    size_t columns; /* The level, a step in each cell, a ramp, and the values. */
} design;

typedef struct whitened {
    /* The design's columns and, for a habit with phases, one for each n from none to all blocks
     * that marks the first n. A phase is the difference of two of those. */
    size_t width;
    double *factor;   /* Of the blocks' covariance. */
    double log_scale; /* The log of its determinant. */
    double *columns;
    double *products; /* Of each pair of columns. */
    /* For the next runs at each site: each column's entry less what the covariance predicts of it,
     * and the variance that it leaves. NULL until design_look_ahead(). */
    double *surprises, *leftover;
} whitened;

static inline const block *design_block(const design *self, size_t index) {
    return &g_array_index(self->blocks, block, index);
}

design design_make(const view *seen);
void design_clear(design *self);

whitened design_whiten(const design *self, habit manner);
/* Fills `surprises` and `leftover`, unless that is done. */
void design_look_ahead(const design *self, habit manner, whitened *white);
void whitened_clear(whitened *white);
