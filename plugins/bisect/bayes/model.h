/* A story says which cells hold a step. A model says how well a story explains the runs. */
#pragma once

#include "chance.h"
#include "view.h"

enum { MAX_STEPS = 6, MAX_GROUPS = 1 << MAX_STEPS };

/* The least step that counts as one, in units of the smallest change to report. */
#define REAL_STEP 0.25

/* Each story is weighed under two priors, and a claim must hold under both. */
typedef enum outlook {
    GUIDED,  /* Follows the hints, and expects most of many series to be unchanged. */
    NEUTRAL, /* Gives every cell the same chance, takes each series alone, suspects the machine. */
    OUTLOOKS
} outlook;

typedef struct story {
    size_t count;
    size_t cells[MAX_STEPS]; /* Ascending; the rest are zero. */
} story;

/* A group is the set of a story's steps that a site contains, one bit for each. */
unsigned story_group(const story *tale, const view *seen, size_t site_index);
/* The group of the first site that contains a step. */
unsigned story_group_after(const story *tale, const view *seen, size_t step);

typedef struct step_fit {
    double size, error;
    double real; /* The probability that it is a change for the worse. */
    double pace; /* The log odds that one run adds, on average, about which side it is on. */
} step_fit;

/* What follows if a story is true. Levels are on the model's own scale. */
typedef struct fit {
    step_fit steps[MAX_STEPS];
    double levels[MAX_GROUPS];
    double changed; /* The probability that the bad end is clearly worse than the good end. */
    double open;    /* The probability that it is worse by the size to report. */
} fit;

/* What a story predicts of the next runs at a site. */
typedef struct forecast {
    double level;
    double doubt; /* The variance of the level, with all that the runs would share. */
    double noise; /* The variance of a run about the level. */
    double tilt;  /* How far the level moves if the step at stake is one error larger. */
} forecast;

typedef struct model model;
struct model {
    const view *seen;
    double bar;          /* The smallest change to report. */
    double further_step; /* The prior odds of each step beyond the first. */
    /* Rival accounts of the noise. The first is the plainest, and the second does better than it
     * whenever it is far off. */
    size_t variants;
    double (*variant_prior)(const model *self, size_t variant, outlook which);
    /* The log of the probability of the runs. Also fills `detail` unless it is NULL. */
    double (*weigh)(model *self, size_t variant, const story *tale, fit *detail);
    /* Fills a forecast for each site with values. With `at_stake` NOWHERE, all steps are. */
    void (*predict)(model *self, size_t variant, const story *tale, size_t at_stake,
                    forecast *sites);
    void (*free)(model *self);
};

/* For measurements. */
model *levels_model_new(const view *seen);
/* For passes and failures. */
model *rates_model_new(const view *seen);
