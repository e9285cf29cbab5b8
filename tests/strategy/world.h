/* A seeded synthetic history with known culprits, and a machine that tests its commits. */
#pragma once

#include <forge/plugin.h>
#include <glib.h>

enum { MAX_WIDTH = 16 };

/* Each field is a command-line option; main.c describes them. */
typedef struct scenario {
    int commits, forks, series, regressed, steps, improvements, reverts;
    double merges, fork_offset;
    double level, effect, noise, spikes, spike_size, drift, wave, walk, visit_noise, card_spread;
    double bursts, burst_runs, quantum, ramp, fail_before, fail_after;
    gboolean higher, additive, exact, no_hints, wrong_hints, wrong_stored, broken_culprit;
    gboolean card_bursts, timed_bursts;
    int tails, stored_every, broken, late_series;
    double stored_scale, broken_share, timeouts, gaps;
    double regression, threshold, confidence, build_cost;
    int max_tests, width;
} scenario;

typedef struct world {
    forge_search search; /* First, so that its callbacks can find the rest. */
    const scenario *plot;
    GRand *dice;
    GPtrArray *commits, *names;
    forge_direction *better;
    guint8 *hints;    /* For each series, for each commit. */
    guint8 *culprits; /* Likewise: whether it is one. */
    guint8 *reverted; /* Likewise: whether it is a regression that was taken back. */
    double *harm;     /* Likewise: the log of how much worse it is than the good end. */
    guint8 *broken;   /* For each commit. */
    GArray *stored;
    double clock, wander, phase;
    gboolean in_burst[MAX_WIDTH];
} world;

world *world_new(const scenario *plot, guint32 seed);
void world_free(world *place);

/* Fills world.commits and search.first_suspect. */
void world_grow_graph(world *place);
/* For each commit: whether it is `commit` or descends from it. The caller frees the array. */
guint8 *world_descendants(const world *place, size_t commit);

double world_normal(world *place);
/* Lets the time of one run pass on a card, and returns whether that is in a slow phase. */
gboolean world_tick(world *place, size_t card);
/* One run of a commit, with `offset` as a share of every value. The caller frees the values. */
double *world_measure(world *place, size_t commit, size_t card, double offset);
/* An array of observations that frees their values. */
GArray *world_new_journal(void);
