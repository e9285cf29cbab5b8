#include "estimate.h"

#include <math.h>

static const double UPPER_TAIL = 0.975;
static const double NORMAL_UPPER_TAIL = 1.959964;
enum { LEVELLING_PASSES = 50 };

typedef struct moments {
    double count, mean, squares;
} moments;

static void moments_add(moments *sum, double value) {
    double gap = value - sum->mean;
    sum->mean += gap / ++sum->count;
    sum->squares += gap * (value - sum->mean);
}

static moments summarise(const ledger *book, const double *values, size_t site_index) {
    moments sum = {0};
    for (size_t i = 0; i < book->runs->len; i++)
        if (ledger_run(book, i)->site == site_index && !isnan(values[i]))
            moments_add(&sum, values[i]);
    return sum;
}

/* Wilson's interval. */
static forge_estimate estimate_rate(const view *seen, size_t site_index) {
    double rate = view_failure_rate(seen, site_index);
    if (seen->book->search->exact)
        return (forge_estimate){rate, rate, rate};
    double runs = (double)seen->runs_at[site_index];
    double pull = NORMAL_UPPER_TAIL * NORMAL_UPPER_TAIL / runs;
    double middle = (rate + pull / 2) / (1 + pull);
    double half = sqrt(pull * rate * (1 - rate) + pull * pull / 4) / (1 + pull);
    return (forge_estimate){rate, CLAMP(middle - half, 0, rate), CLAMP(middle + half, rate, 1)};
}

static bool same_card(const belief *self, size_t a, size_t b) {
    return ledger_run(self->seen.book, a)->device == ledger_run(self->seen.book, b)->device;
}

static bool same_steps(const belief *self, size_t a, size_t b) {
    const view *seen = &self->seen;
    for (size_t i = 0; i < self->findings->len; i++) {
        size_t step = g_array_index(self->findings, finding, i).cell;
        if (view_reaches(seen, step, ledger_run(seen->book, a)->site) !=
            view_reaches(seen, step, ledger_run(seen->book, b)->site))
            return false;
    }
    return true;
}

/* For each run, the first that is like it. */
static size_t *sort_runs(const belief *self, bool (*alike)(const belief *, size_t, size_t)) {
    size_t *kinds = g_new0(size_t, self->seen.book->runs->len);
    for (size_t i = 0; i < self->seen.book->runs->len; i++)
        while (!alike(self, kinds[i], i))
            kinds[i]++;
    return kinds;
}

/* Sets each run's `part` to the mean, over the runs of its kind, of the value less `other`. */
static void fit_part(const double *values, const double *other, const size_t *kinds, size_t count,
                     double *part) {
    g_autofree moments *sums = g_new0(moments, count);
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            moments_add(&sums[kinds[i]], values[i] - other[i]);
    for (size_t i = 0; i < count; i++)
        part[i] = sums[kinds[i]].mean;
}

/* Makes the values those that the first card would have given. A culprit and its parent may have
 * run on different cards, whose difference is no part of the change. */
static void level_cards(const belief *self, double *values) {
    size_t count = self->seen.book->runs->len;
    g_autofree size_t *cards = sort_runs(self, same_card);
    g_autofree size_t *groups = sort_runs(self, same_steps);
    g_autofree double *offsets = g_new0(double, count);
    g_autofree double *levels = g_new0(double, count);
    for (int pass = 0; pass < LEVELLING_PASSES; pass++) {
        fit_part(values, offsets, groups, count, levels);
        fit_part(values, levels, cards, count, offsets);
    }
    for (size_t i = 0; i < count; i++)
        values[i] -= offsets[i] - offsets[0];
}

/* Student's interval, with the noise pooled over all sites. */
static forge_estimate estimate_level(const belief *self, size_t site_index) {
    const view *seen = &self->seen;
    const ledger *book = seen->book;
    sample runs = sample_measurements(book, seen->series);
    g_autofree double *values = runs.values;
    level_cards(self, values);
    double squares = 0;
    double freedom = 0;
    for (size_t s = 0; s < seen->site_count; s++) {
        moments other = summarise(book, values, s);
        squares += other.squares;
        freedom += fmax(other.count - 1, 0);
    }
    moments own = summarise(book, values, site_index);
    if (own.count == 0) /* A lone run is withheld, but it is all that there is to show. */
        for (size_t i = 0; i < book->runs->len; i++)
            if (ledger_run(book, i)->site == site_index && !isnan(seen->sample.values[i]))
                return (forge_estimate){ledger_run(book, i)->values[seen->series], NAN, NAN};
    double half = NAN;
    if (freedom > 0)
        half = book->stats->t_quantile(UPPER_TAIL, freedom) * sqrt(squares / freedom / own.count);
    half *= runs.scale.sign;
    return (forge_estimate){scale_undo(&runs.scale, own.mean),
                            scale_undo(&runs.scale, own.mean - half),
                            scale_undo(&runs.scale, own.mean + half)};
}

forge_estimate estimate_at(const belief *self, size_t commit) {
    const view *seen = &self->seen;
    size_t index = seen->book->site_of[commit];
    return seen->book->search->pass_fail ? estimate_rate(seen, index) : estimate_level(self, index);
}
