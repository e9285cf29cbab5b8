#include "phases.h"

#include "matrix.h"

#include <math.h>

/* The odds that a phase begins between two runs, and during a build, which takes longer. */
static const double BEGINS_AT_RUN = 0.01;
static const double BEGINS_AT_BUILD = 0.1;
static const double OUTLASTS_BUILD = 0.5;
/* Half of the phases last this many runs. The longer one has lasted, the longer it will. */
static const double MEDIAN_RUNS = 5;
/* After this many runs without a phase, one is half as likely. */
static const double REASSURING_RUNS = 100;
/* A smaller share of the bar is left to the other kinds of noise. */
static const double LEAST_PHASE = 0.5;
/* A longer phase is told as two. */
enum { MOST_BLOCKS = 12 };

typedef struct stretch {
    size_t first, end; /* Blocks. */
    double log_prior;
    double handicap; /* The factor on a fit's squares that costs as much as the prior. */
} stretch;

static double lasts(double runs) {
    return MEDIAN_RUNS / (MEDIAN_RUNS + runs - 1);
}

GArray *phases_list(const design *data) {
    GArray *stretches = g_array_new(FALSE, FALSE, sizeof(stretch));
    size_t rows = data->blocks->len;
    for (size_t first = 0; first < rows; first++) {
        const block *head = design_block(data, first);
        double odds = head->opens ? BEGINS_AT_BUILD : BEGINS_AT_RUN;
        double runs = 0;
        for (size_t end = first + 1; end <= first + MOST_BLOCKS; end++) {
            runs += design_block(data, end - 1)->count;
            bool last = end == rows || design_block(data, end)->device != head->device;
            double goes_on = last ? 0 : design_block(data, end)->opens ? OUTLASTS_BUILD : 1;
            double prior = odds * (lasts(runs) - goes_on * lasts(runs + 1));
            stretch one = {first, end, log(prior), pow(prior, -2 / fmax(data->runs - 3, 1))};
            g_array_append_val(stretches, one);
            if (last)
                break;
            odds *= goes_on;
        }
    }
    return stretches;
}

/* The stretch that would improve the fit most for its prior, or NULL. */
static const stretch *likeliest(const regression *solved, const design *data, const whitened *white,
                                const GArray *stretches) {
    size_t count = solved->count;
    size_t marks = data->blocks->len + 1;
    g_autofree double *explained = g_new(double, marks *count);
    g_autofree double *residuals = g_new(double, marks);
    for (size_t n = 0; n < marks; n++) {
        const double *row = &white->products[(data->columns + n) * white->width];
        regression_express(solved, row, &explained[n * count]);
        residuals[n] =
            row[data->columns - 1] - vector_dot(&explained[n * count], solved->projection, count);
    }
    const double *products = &white->products[data->columns * (white->width + 1)];
    double least = LEAST_PHASE * data->seen->sample.scale.bar;
    const stretch *best = NULL;
    double lowest = INFINITY;
    for (size_t i = 0; i < stretches->len; i++) {
        const stretch *one = &g_array_index(stretches, stretch, i);
        size_t a = one->first;
        size_t b = one->end;
        double excess = residuals[b] - residuals[a];
        if (excess <= 0)
            continue;
        double whole = products[a * white->width + a] + products[b * white->width + b] -
                       2 * products[a * white->width + b];
        double weight = whole;
        for (size_t t = 0; t < count; t++)
            weight -= pow(explained[b * count + t] - explained[a * count + t], 2);
        if (weight < 1e-6 * whole || excess < least * weight)
            continue;
        double score = (solved->squares - excess * excess / weight) * one->handicap;
        if (score < lowest) {
            best = one;
            lowest = score;
        }
    }
    return best;
}

bool phases_fit(regression *solved, const design *data, const whitened *white,
                const GArray *stretches) {
    double runs = data->seen->book->runs->len;
    double log_prior = 0;
    while (solved->phases < MAX_PHASES) {
        const stretch *next = likeliest(solved, data, white, stretches);
        if (!next)
            break;
        regression wider = *solved;
        wider.terms[wider.count++] = (term){data->columns + next->end, data->columns + next->first};
        if (!regression_solve(&wider, data, white))
            break;
        /* Their rate is unknown, so each phase makes the next likelier. A spike is a short one. */
        double known = (double)wider.phases++ + fmin(data->seen->sample.spike_rate * runs, 2);
        log_prior += next->log_prior + log((1 + 2 * known) / (1 + runs / REASSURING_RUNS));
        wider.evidence += log_prior;
        if (solved->phases > 0 && wider.evidence <= solved->evidence)
            break;
        *solved = wider;
    }
    return solved->phases > 0;
}
