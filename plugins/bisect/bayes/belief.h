/* Where the search stands for one series: what is settled and what is still being hunted. */
#pragma once

#include "quarry.h"
#include "retrial.h"

/* How often a culprit must fail. A few failures may be flakes, however clean its parent looked. */
enum { LEAST_FAILURES = 4 };

typedef enum stage {
    UNMEASURED,  /* An end still needs a value. */
    NO_BASELINE, /* An end gives none. */
    UNCHANGED,   /* A change of the size to report is ruled out. */
    UNCONFIRMED, /* So it seems, but an end needs another visit. */
    HUNTING,
    EXPLAINED /* It regressed, and no step is left to find. */
} stage;

typedef enum finding_kind {
    PROVEN, /* The cell is one commit, confirmed against each parent. */
    HIDDEN, /* Its commits cannot be tested, so it cannot be divided or confirmed. */
    OLDER   /* The cell lies before the suspects. */
} finding_kind;

typedef struct finding {
    finding_kind kind;
    size_t cell;
    double confidence;
} finding;

typedef struct belief {
    view seen;
    stage stage;
    double changed; /* The probability that the series has clearly regressed. */
    GArray *findings;
    const float *prior; /* For each commit. NULL while the series is not worth the hints. */
    double *cell_prior;
    double *odds; /* From odds_of_testing(). */
    quarry quarries[OUTLOOKS];
    outlook lead;    /* The outlook whose doubt is to be removed next. */
    prospects ahead; /* Under that outlook. */
} belief;

/* `*prior` keeps the series' prior from turn to turn, and is filled when first needed. */
void belief_init(belief *self, const ledger *book, size_t series, float **prior);
void belief_clear(belief *self);

/* At least how many more runs a commit needs before it can be named as the culprit, or be relied
 * on as the culprit's parent, whatever the posterior says. */
double belief_runs_lacking(const belief *self, size_t commit, bool as_culprit);
/* A suspect's share of its cell's prior. */
double belief_share_of_cell(const belief *self, size_t commit);
/* The probability that the quarry is a given commit. */
double belief_mass_at(const belief *self, outlook which, size_t commit);

static inline double belief_odds(const belief *self, size_t commit) {
    return self->odds ? self->odds[commit] : 1;
}
