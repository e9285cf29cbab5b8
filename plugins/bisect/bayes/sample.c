#include "sample.h"

#include <math.h>
#include <stdlib.h>

/* A run is judged against this many others of its visit on each side, so drift is no spike. */
enum { NEIGHBOURS = 4 };
static const double SPIKE_DEVIATIONS = 3.5;
/* The median of |a - b| for two standard normal draws. */
static const double MEDIAN_GAP = 0.954;
/* A change of zero could never be ruled out. */
static const double LEAST_REGRESSION = 1e-6;

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Sorts `values`. Of two middle values it takes the lower, as spikes make a run worse. */
static double low_median(double *values, size_t count) {
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, ascending);
    return values[(count - 1) / 2];
}

scale scale_choose(const forge_search *search, size_t series, const double *values, size_t count,
                   double typical) {
    double fraction = fmax(search->regression, LEAST_REGRESSION);
    scale axis = {.sign = search->better[series] == FORGE_HIGHER_IS_BETTER ? -1 : 1};
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    if (least > 0 && axis.sign * fraction > -1) {
        axis.bar = fabs(log1p(axis.sign * fraction));
        return axis;
    }
    /* A fraction of nothing is no yardstick, so around zero the values' own range is used. */
    axis.unit = least <= 0 && most >= 0 ? fmax(fabs(typical), (most - least) / 2) : fabs(typical);
    if (!(axis.unit > 0))
        axis.unit = 1;
    axis.bar = fraction;
    return axis;
}

double scale_apply(const scale *axis, double value) {
    return axis->sign * (axis->unit > 0 ? value / axis->unit : log(value));
}

double scale_undo(const scale *axis, double level) {
    return axis->unit > 0 ? axis->sign * level * axis->unit : exp(axis->sign * level);
}

bool sample_is_binary(const forge_search *search) {
    return search->pass_fail || !isnan(search->threshold);
}

double sample_failure(const forge_search *search, size_t series, double value) {
    if (!isfinite(value))
        return NAN;
    if (search->pass_fail)
        return value > 0.5;
    return search->better[series] == FORGE_HIGHER_IS_BETTER ? value < search->threshold
                                                            : value > search->threshold;
}

static double *raw_values(const ledger *book, size_t series) {
    double *values = g_new(double, book->runs->len);
    for (size_t i = 0; i < book->runs->len; i++) {
        const double *all = ledger_run(book, i)->values;
        values[i] = all && isfinite(all[series]) ? all[series] : NAN;
    }
    return values;
}

sample sample_failures(const ledger *book, size_t series) {
    sample result = {.values = raw_values(book, series), .noise = NAN};
    for (size_t i = 0; i < book->runs->len; i++)
        result.values[i] = sample_failure(book->search, series, result.values[i]);
    return result;
}

/* The runs before and after one in its visit. Visits on several cards may interleave. */
typedef struct chain {
    size_t before, after;
} chain;

static chain *link_visits(const ledger *book, const double *values) {
    chain *links = g_new(chain, book->runs->len);
    g_autofree size_t *seen = g_new0(size_t, book->visits->len);
    for (size_t i = 0; i < book->runs->len; i++) {
        const run *now = ledger_run(book, i);
        links[i] = (chain){NOWHERE, NOWHERE};
        if (isnan(values[i]))
            continue;
        size_t last = seen[now->visit];
        if (last > 0) {
            links[i].before = last - 1;
            links[last - 1].after = i;
        }
        seen[now->visit] = i + 1;
    }
    return links;
}

static size_t gather_neighbours(const double *values, const chain *links, size_t index,
                                double *near) {
    size_t count = 0;
    near[count++] = values[index];
    chain at = links[index];
    for (size_t step = 0; step < NEIGHBOURS; step++) {
        if (at.before != NOWHERE) {
            near[count++] = values[at.before];
            at.before = links[at.before].before;
        }
        if (at.after != NOWHERE) {
            near[count++] = values[at.after];
            at.after = links[at.after].after;
        }
    }
    return count;
}

/* The median around a run, or NaN if the runs there are too few or do not agree. */
static double local_level(const double *values, const chain *links, size_t index, double reach) {
    double near[2 * NEIGHBOURS + 1];
    size_t known = gather_neighbours(values, links, index, near);
    double middle = low_median(near, known);
    size_t strays = 0;
    for (size_t k = 0; k < known; k++)
        strays += fabs(near[k] - middle) > reach;
    return known > NEIGHBOURS || known >= 2 * strays + 2 ? middle : NAN;
}

static bool is_near_any(double value, const double *levels, size_t count, double reach) {
    for (size_t i = 0; i < count; i++)
        if (fabs(levels[i] - value) <= reach)
            return true;
    return false;
}

/* Keeps the runs that lie near the level of their visit and, of visits with a single run, those
 * near the level of another visit. The planner asks again where a visit has none left. */
static void drop_spikes(sample *result, const chain *links, size_t count, double reach) {
    double *values = result->values;
    g_autofree double *levels = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        levels[i] = isnan(values[i]) ? NAN : local_level(values, links, i, reach);
    for (size_t i = 0; i < count; i++) {
        bool alone = links[i].before == NOWHERE && links[i].after == NOWHERE;
        bool spike = fabs(values[i] - levels[i]) > reach;
        result->spike_rate += spike / (double)count;
        /* A good run at a familiar level is no spike: the others may be in a slow phase. */
        if (spike && values[i] < levels[i] && is_near_any(values[i], levels, count, reach / 2))
            continue;
        if (alone ? !is_near_any(values[i], levels, count, reach) : spike || isnan(levels[i]))
            values[i] = NAN;
    }
}

sample sample_measurements(const ledger *book, size_t series) {
    size_t count = book->runs->len;
    sample result = {.values = raw_values(book, series)};
    g_autofree double *scratch = g_new(double, count);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (ledger_run(book, i)->site == GOOD_SITE && !isnan(result.values[i]))
            scratch[used++] = result.values[i];
    double typical = used > 0 ? low_median(scratch, used) : count > 0 ? result.values[0] : NAN;
    result.scale = scale_choose(book->search, series, result.values, count, typical);
    for (size_t i = 0; i < count; i++)
        result.values[i] = scale_apply(&result.scale, result.values[i]);

    g_autofree chain *links = link_visits(book, result.values);
    size_t gaps = 0;
    for (size_t i = 0; i < count; i++)
        if (links[i].before != NOWHERE)
            scratch[gaps++] = fabs(result.values[i] - result.values[links[i].before]);
    result.noise = low_median(scratch, gaps) / MEDIAN_GAP;
    if (gaps > 0) {
        /* Few repeats may understate the noise, and dropping honest runs would hide it. */
        double reach = SPIKE_DEVIATIONS * result.noise * (1 + 3 / (double)gaps);
        drop_spikes(&result, links, count, fmax(reach, result.scale.bar));
    }
    return result;
}
