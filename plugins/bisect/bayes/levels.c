/* The model for measurements. The level, the steps' sizes and the noise are integrated out. */
#include "matrix.h"
#include "phases.h"

#include <math.h>

static const double FURTHER_STEP = 0.1;
/* A change between the ends of this share of the bar is worth a search. */
static const double CLEAR_CHANGE = 0.75;

/* A few visits can agree by luck. So the neutral outlook takes builds that differ this much, as in
 * a habit, to be this many times as likely, fading out where they differ by over the bar. */
static const double ROUGH_BUILDS = 6;
static const double SUSPICION = 20;

/* Through fewer sites than this, a few steps can line up as a ramp by chance. */
enum { RAMP_SITES = 8 };

/* Slow phases bring their own prior, as odds against the same habit without them. */
static const struct {
    double prior;
    habit manner;
} HABITS[] = {
    {0.79, {.visit = 0}},     {0.01, {.visit = 6}},
    {0.79, {.phases = true}}, {0.05, {.visit = 0.25}},
    {0.025, {.visit = 1}},    {0.004, {.visit = 50}},
    {0.001, {.visit = 2e3}},  {0.06, {.drift = 0.01}},
    {0.03, {.drift = 0.1}},   {0.008, {.drift = 1}},
    {0.002, {.drift = 20}},   {0.01, {.visit = 0.5, .drift = 0.05}},
    {0.05, {.cards = 50}},    {0.05, {.cards = 50, .phases = true}},
    {0.008, {.ramp = true}},  {0.002, {.visit = 3, .ramp = true}},
};
enum { HABIT_COUNT = G_N_ELEMENTS(HABITS) };

typedef struct levels {
    model base;
    design data;
    /* These are made when first needed. */
    whitened whites[HABIT_COUNT];
    GArray *stretches;
} levels;

static bool regress(levels *self, size_t variant, const story *tale, regression *out) {
    habit manner = HABITS[variant].manner;
    if (manner.cards > 0 && !(self->data.card > 0))
        return false;
    whitened *white = &self->whites[variant];
    if (!white->products)
        *white = design_whiten(&self->data, manner);
    if (manner.phases && !self->stretches)
        self->stretches = phases_list(&self->data);
    out->steps = tale->count;
    out->phases = out->count = 0;
    for (size_t j = 0; j <= tale->count; j++)
        out->terms[out->count++] = (term){j == 0 ? 0 : tale->cells[j - 1] + 1, NOWHERE};
    if (manner.ramp)
        out->terms[out->count++] = (term){self->data.columns - 2, NOWHERE};
    return regression_solve(out, &self->data, white) &&
           (!manner.phases || phases_fit(out, &self->data, white, self->stretches));
}

/* The terms that make the bad end differ from the good end. */
static unsigned between_ends(const regression *solved) {
    return (1U << (solved->count - solved->phases - 1)) - 1;
}

static double exceeds(const model *base, const regression *solved, step_fit step, double bound) {
    return base->seen->book->stats->t_cdf((step.size - bound) / step.error, solved->freedom);
}

static void describe(const model *base, const regression *solved, fit *detail) {
    detail->levels[0] = 0;
    for (size_t j = 0; j < solved->steps; j++) {
        step_fit step = regression_sum(solved, 1U << j, NULL);
        step.real = exceeds(base, solved, step, REAL_STEP * base->bar);
        step.pace = pow(fmax(step.size, base->bar), 2) / (2 * solved->variance);
        detail->steps[j] = step;
        for (unsigned group = 0; group < 1U << j; group++)
            detail->levels[group | 1U << j] = detail->levels[group] + step.size;
    }
    detail->changed = detail->open = 0;
    if (between_ends(solved)) {
        step_fit net = regression_sum(solved, between_ends(solved), NULL);
        detail->changed = exceeds(base, solved, net, CLEAR_CHANGE * base->bar);
        /* The margin keeps a change of exactly the size to report from being ruled out. */
        detail->open = exceeds(base, solved, net, base->bar - net.error);
    }
}

static double variant_prior(const model *base, size_t variant, outlook which) {
    double ratio = HABITS[variant].manner.visit;
    if (which == GUIDED || ratio < ROUGH_BUILDS)
        return HABITS[variant].prior;
    double noise = fmax(base->seen->sample.noise, 0) / base->bar;
    double spread = ratio * noise * noise;
    return HABITS[variant].prior * (1 + SUSPICION / (1 + spread * spread));
}

static double weigh(model *base, size_t variant, const story *tale, fit *detail) {
    regression solved;
    if (!regress((levels *)base, variant, tale, &solved))
        return -INFINITY;
    if (detail)
        describe(base, &solved, detail);
    return solved.evidence;
}

static void predict(model *base, size_t variant, const story *tale, size_t at_stake,
                    forecast *sites) {
    levels *self = (levels *)base;
    whitened *white = &self->whites[variant];
    regression solved;
    if (!regress(self, variant, tale, &solved))
        return;
    design_look_ahead(&self->data, HABITS[variant].manner, white);
    double stake[MAX_TERMS];
    unsigned group = at_stake == NOWHERE ? between_ends(&solved) : 1U << at_stake;
    double error = regression_sum(&solved, group, stake).error;
    for (size_t s = 0; s < base->seen->site_count; s++) {
        const double *surprises = &white->surprises[s * white->width];
        double own[MAX_TERMS];
        regression_express(&solved, surprises, own);
        sites[s] = (forecast){
            .level = vector_dot(own, solved.projection, solved.count) -
                     surprises[self->data.columns - 1],
            .doubt = solved.variance *
                     (fmax(white->leftover[s], 0) + vector_dot(own, own, solved.count)),
            .noise = solved.variance,
            .tilt = error > 0 ? solved.variance * vector_dot(own, stake, solved.count) / error : 0};
    }
}

static void release(model *base) {
    levels *self = (levels *)base;
    for (size_t v = 0; v < HABIT_COUNT; v++)
        whitened_clear(&self->whites[v]);
    if (self->stretches)
        g_array_unref(self->stretches);
    design_clear(&self->data);
    g_free(self);
}

model *levels_model_new(const view *seen) {
    levels *self = g_new0(levels, 1);
    size_t variants = HABIT_COUNT;
    while (seen->site_count < RAMP_SITES && HABITS[variants - 1].manner.ramp)
        variants--;
    self->base = (model){
        seen,   seen->sample.scale.bar, FURTHER_STEP, variants, variant_prior, weigh, predict,
        release};
    self->data = design_make(seen);
    return &self->base;
}
