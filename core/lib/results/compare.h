/* Judges the change between two measurements. */
#pragma once

#include "results/measurement.h"

typedef enum {
    VERDICT_NONE,
    VERDICT_SAME,
    VERDICT_UNSURE,
    VERDICT_IMPROVED,
    VERDICT_REGRESSED
} Verdict;

typedef struct {
    char *op, *unit;
    double baseline, current;
    double percent, low, high; /* The interval is NaN with too few runs for one. */
    Verdict verdict;
} Change;

typedef struct {
    double regression; /* The smallest change to report, in percent. */
    double risk;       /* The chance of any false verdict, over all operators. */
    Aggregate how;     /* Of runs that are not paired. */
    gboolean paired;   /* Sample i of both sides was taken back to back. */
} Judging;

#define COMPARE_RISK 0.05
/* The fewest runs on each side that give an interval. */
enum { COMPARE_FEWEST_RUNS = 3 };

/* A Change for each operator that both have, in the order of `current`. */
GPtrArray *compare_measurements(const Measurement *baseline, const Measurement *current,
                                const Judging *judging);
guint compare_count(GPtrArray *changes, Verdict verdict);
/* What a move up or down, which is not zero, means. */
Verdict verdict_of_move(double move, forge_direction better);
/* NULL for VERDICT_NONE. */
const char *verdict_name(Verdict verdict);
cJSON *compare_to_json(GPtrArray *changes);
