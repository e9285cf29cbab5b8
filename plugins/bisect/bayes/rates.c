/* Passes and failures: the sites of a group share a failure rate. Rates lie on a grid that is even
 * in arcsin(sqrt(rate)), where equal distances take equally many runs to see. */
#include "model.h"

#include <math.h>

enum { POINTS = 42, LAST = POINTS - 1 };
/* The good end may fail now and then, or never does. */
enum { FLAKY, SOUND, VARIANTS };
static const double SPACING = G_PI_2 / LAST;
/* A test that starts to fail seldom starts to fail more often later. */
static const double FURTHER_STEP = 0.01;
/* Of one run, on that scale. */
static const double RUN_VARIANCE = 0.25;
/* Even an exact test gets this chance to contradict itself, so some story always has weight. */
static const double NEVER = 1e-9;

typedef struct rates {
    model base;

    double log_fail[POINTS], log_pass[POINTS];
    double good_priors[VARIANTS][POINTS]; /* For the good end's group. */
    double other_prior[POINTS];
} rates;

typedef struct tally {
    double failures, runs;
    double chances[POINTS]; /* The posterior of the group's rate. */
    double mean, variance;  /* Of its angle. */
} tally;

static double rate_at(double angle) {
    return sin(angle) * sin(angle);
}

/* Many tests always pass or always fail, so both ends of the grid have weight of their own. Between
 * them lies a beta distribution. */
static void fill_prior(double *prior, double never, double always, double alpha, double beta,
                       bool exact) {
    double total = 0;
    for (size_t i = 1; i < LAST; i++) {
        double rate = rate_at(SPACING * (double)i);
        total += prior[i] = pow(rate, alpha - 0.5) * pow(1 - rate, beta - 0.5);
    }
    for (size_t i = 1; i < LAST; i++)
        prior[i] *= exact ? 0 : (1 - never - always) / total;
    prior[0] = never;
    prior[LAST] = always;
}

/* Most tests are sound, but a claim must hold for one that is not. A threshold is often crossed by
 * noise alone. */
static double variant_prior(const model *base, size_t variant, outlook which) {
    double sound = which == GUIDED && base->seen->book->search->pass_fail ? 0.7 : 0.01;
    return variant == SOUND ? sound : 1 - sound;
}

/* Returns the log of the probability of the group's runs. */
static double infer_rate(const rates *self, const double *prior, tally *count) {
    double best = -INFINITY;
    for (size_t i = 0; i < POINTS; i++) {
        double score = count->failures * self->log_fail[i] +
                       (count->runs - count->failures) * self->log_pass[i];
        count->chances[i] = prior[i] > 0 ? score : -INFINITY;
        best = MAX(best, count->chances[i]);
    }
    double total = 0;
    for (size_t i = 0; i < POINTS; i++)
        total += count->chances[i] = prior[i] * exp(count->chances[i] - best);
    double mean = 0;
    double square = 0;
    for (size_t i = 0; i < POINTS; i++) {
        count->chances[i] /= total;
        mean += count->chances[i] * SPACING * (double)i;
        square += count->chances[i] * SPACING * SPACING * (double)(i * i);
    }
    count->mean = mean;
    count->variance = fmax(square - mean * mean, 0);
    return best + log(total);
}

/* The probability of a rise by `bound`. With a threshold, what counts is that the median run
 * crosses it, which is a rate that crosses one half. */
static double rises(const rates *self, const tally *before, const tally *after, double bound) {
    bool crossing = !self->base.seen->book->search->pass_fail;
    size_t gap = (size_t)MAX(1, lround(bound / SPACING));
    double below = 0;
    double sum = 0;
    for (size_t i = 0; i < POINTS; i++) {
        if (crossing && i < POINTS / 2) {
            below += before->chances[i];
            continue;
        }
        if (!crossing && i >= gap)
            below += before->chances[i - gap];
        sum += below * after->chances[i];
    }
    return sum;
}

typedef struct flanks {
    const tally *before, *after;
} flanks;

/* The groups on each side of a step, or those of the two ends if `step` is NOWHERE. */
static flanks find_flanks(const view *seen, const story *tale, const tally *groups, size_t step) {
    if (step == NOWHERE)
        return (flanks){&groups[0], &groups[(1U << tale->count) - 1]};
    unsigned after = story_group_after(tale, seen, step);
    unsigned before = after & ~(1U << step);
    return (flanks){&groups[groups[before].runs > 0 ? before : 0], &groups[after]};
}

static step_fit describe_step(const rates *self, flanks sides) {
    double size = sides.after->mean - sides.before->mean;
    return (step_fit){.size = size,
                      .error = sqrt(sides.before->variance + sides.after->variance + NEVER),
                      .real = rises(self, sides.before, sides.after, REAL_STEP * self->base.bar),
                      .pace = -2 * log(cos(fmax(size, self->base.bar)) + NEVER)};
}

static void describe(const rates *self, const story *tale, const tally *groups, fit *detail) {
    unsigned all = (1U << tale->count) - 1;
    for (unsigned group = 0; group <= all; group++)
        detail->levels[group] = groups[group].runs > 0 ? groups[group].mean : NAN;
    for (size_t j = 0; j < tale->count; j++)
        detail->steps[j] = describe_step(self, find_flanks(self->base.seen, tale, groups, j));
    double bar = self->base.bar;
    detail->changed = all ? rises(self, &groups[0], &groups[all], 0.5 * bar) : 0;
    detail->open = all ? rises(self, &groups[0], &groups[all], 0.75 * bar) : 0;
}

/* Returns the log of the probability of all runs. */
static double infer_rates(const rates *self, size_t variant, const story *tale, tally *groups) {
    const view *seen = self->base.seen;
    unsigned all = (1U << tale->count) - 1;
    for (unsigned group = 0; group <= all; group++)
        groups[group] = (tally){0};
    for (size_t s = 0; s < seen->site_count; s++) {
        tally *count = &groups[story_group(tale, seen, s)];
        count->failures += seen->failures_at[s];
        count->runs += (double)seen->runs_at[s];
    }
    double evidence = 0;
    for (unsigned group = 0; group <= all; group++)
        if (groups[group].runs > 0)
            evidence += infer_rate(self, group ? self->other_prior : self->good_priors[variant],
                                   &groups[group]);
    return evidence;
}

static double weigh(model *base, size_t variant, const story *tale, fit *detail) {
    tally groups[MAX_GROUPS];
    double evidence = infer_rates((const rates *)base, variant, tale, groups);
    if (detail)
        describe((const rates *)base, tale, groups, detail);
    return evidence;
}

static void predict(model *base, size_t variant, const story *tale, size_t at_stake,
                    forecast *sites) {
    const view *seen = base->seen;
    tally groups[MAX_GROUPS];
    infer_rates((const rates *)base, variant, tale, groups);
    flanks sides = find_flanks(seen, tale, groups, at_stake);
    double error = sqrt(sides.before->variance + sides.after->variance + NEVER);
    for (size_t s = 0; s < seen->site_count; s++) {
        if (seen->runs_at[s] == 0)
            continue;
        const tally *own = &groups[story_group(tale, seen, s)];
        double side = (own == sides.after) - (own == sides.before);
        sites[s] = (forecast){own->mean, own->variance, RUN_VARIANCE, side * own->variance / error};
    }
}

static void release(model *base) {
    g_free(base);
}

model *rates_model_new(const view *seen) {
    const ledger *book = seen->book;
    rates *self = g_new0(rates, 1);
    double bar = asin(sqrt(CLAMP(book->search->regression, 0.01, 0.5)));
    self->base = (model){seen, bar, FURTHER_STEP, VARIANTS, variant_prior, weigh, predict, release};
    for (size_t i = 0; i < POINTS; i++)
        self->log_fail[i] = self->log_pass[LAST - i] = log(rate_at(SPACING * (double)i) + NEVER);
    bool exact = book->search->exact;
    fill_prior(self->good_priors[FLAKY], book->search->pass_fail ? 0.72 : 0.3, 0.05, 1, 8, exact);
    fill_prior(self->good_priors[SOUND], 1, 0, 1, 1, exact);
    /* A failure that is frequent is more likely to have been noticed. */
    fill_prior(self->other_prior, 0.05, 0.45, 2.5, 1, exact);
    return &self->base;
}
