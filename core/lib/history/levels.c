/* Spikes are smoothed away. Seeded binary segmentation then proposes too many cuts, and those
 * that Student's test does not bear out are dropped, the weakest first. */
#include "history/levels.h"

#include "base/student.h"
#include "results/scale.h"

#include <math.h>

enum { FEWEST_POINTS = 3, LONGEST_SPIKE = 2, SHORTEST_WINDOW = 4 };
/* In standard deviations. */
static const double SPIKE = 3, PROPOSAL = 3, SIZE_DOUBT = 3;
/* A cut may be wherever the fit loses less than this many variances: odds of 1,000 to 1. */
static const double PLACE_DOUBT = 13.8;
/* The median distance between two normal values, in standard deviations. */
static const double MEDIAN_GAP = 0.9539;
/* Below this, differences are rounding. */
static const double LEAST_NOISE = 1e-6;

typedef struct {
    guint count;
    Scale scale;
    double origin;
    double *raw;    /* Scaled, less the origin. */
    double *values; /* Smoothed. */
    double *sums;   /* sums[i] is that of the values before i. */
    GArray *spikes; /* Their heights. */
    GArray *cuts;   /* guint, rising, from 0 to count. */
    double noise;
    forge_direction better;
} Fit;

static guint cut_at(const Fit *fit, guint index) {
    return g_array_index(fit->cuts, guint, index);
}

static double level(const Fit *fit, guint from, guint to) {
    return (fit->sums[to] - fit->sums[from]) / (to - from);
}

static double step(const Fit *fit, guint from, guint at, guint to) {
    return level(fit, at, to) - level(fit, from, at);
}

/* How much a cut lowers the sum of squares. */
static double gain(const Fit *fit, guint from, guint at, guint to) {
    double height = step(fit, from, at, to);
    return height * height * (at - from) * (to - at) / (to - from);
}

static double gain_of(const Fit *fit, guint index) {
    return gain(fit, cut_at(fit, index - 1), cut_at(fit, index), cut_at(fit, index + 1));
}

static guint best_cut(const Fit *fit, guint from, guint to, double *most) {
    guint best = from + 1;
    *most = 0;
    for (guint at = from + 1; at < to; at++) {
        double gained = gain(fit, from, at, to);
        best = gained > *most ? at : best;
        *most = MAX(*most, gained);
    }
    return best;
}

static double rough_noise(const Fit *fit) {
    const double *raw = fit->raw;
    g_autoptr(GArray) gaps = g_array_sized_new(FALSE, FALSE, sizeof(double), fit->count);
    for (guint i = 1; i < fit->count; i++)
        g_array_append_vals(gaps, &(double){fabs(raw[i] - raw[i - 1])}, 1);
    /* The lower median: of two gaps, one may be the step. */
    g_array_sort(gaps, aggregate_order);
    return MAX(g_array_index(gaps, double, (gaps->len - 1) / 2) / MEDIAN_GAP, LEAST_NOISE);
}

static void smooth(Fit *fit) {
    const double *raw = fit->raw;
    g_autoptr(GArray) window = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < fit->count; i++) {
        guint reach = MIN(MIN(i, fit->count - 1 - i), LONGEST_SPIKE);
        g_array_append_vals(g_array_set_size(window, 0), raw + i - reach, 2 * reach + 1);
        double calm = aggregate_values(AGGREGATE_MEDIAN, window);
        double height = fabs(raw[i] - calm);
        if (height > SPIKE * fit->noise)
            g_array_append_val(fit->spikes, height);
        fit->values[i] = height > SPIKE * fit->noise ? calm : raw[i];
        fit->sums[i + 1] = fit->sums[i] + fit->values[i];
    }
}

/* Windows of every size are tried, since a short bump hardly moves the mean of a long stretch. Of
 * good cuts, one near the middle keeps the recursion shallow. */
static void propose(Fit *fit, guint from, guint to) {
    guint best = 0;
    double most = pow(PROPOSAL * fit->noise, 2);
    for (guint size = to - from; size > 1; size = size > SHORTEST_WINDOW ? (size + 1) / 2 : 0)
        for (guint start = from; start + size / 2 < to; start += size / 2) {
            double gained = 0;
            guint at = best_cut(fit, start, MIN(start + size, to), &gained);
            gained *= 1 + 1e-6 * MIN(at - from, to - at) / (to - from);
            best = gained > most ? at : best;
            most = MAX(most, gained);
        }
    if (!best)
        return;
    propose(fit, from, best);
    g_array_append_val(fit->cuts, best);
    propose(fit, best, to);
}

/* Moves each cut to its best place between its neighbours, and measures the noise that is left. */
static void refit(Fit *fit) {
    double gained = 0, squares = 0;
    for (guint i = 1; i + 1 < fit->cuts->len; i++)
        g_array_index(fit->cuts, guint, i) =
            best_cut(fit, cut_at(fit, i - 1), cut_at(fit, i + 1), &gained);
    for (guint i = 1; i < fit->cuts->len; i++) {
        double mean = level(fit, cut_at(fit, i - 1), cut_at(fit, i));
        for (guint at = cut_at(fit, i - 1); at < cut_at(fit, i); at++)
            squares += (fit->values[at] - mean) * (fit->values[at] - mean);
    }
    fit->noise = MAX(sqrt(squares / MAX(fit->count + 1 - fit->cuts->len, 1)), LEAST_NOISE);
}

/* Whether the points that make the shorter side of a cut stand out could all be spikes. */
static gboolean may_be_spikes(const Fit *fit, guint from, guint at, guint to, double risk) {
    gboolean left = at - from < to - at;
    double height = fabs(step(fit, from, at, to));
    double own = left ? level(fit, from, at) : level(fit, at, to);
    double other = left ? level(fit, at, to) : level(fit, from, at);
    guint outstanding = 0, alike = 0;
    for (guint i = left ? from : at; i < (left ? at : to); i++)
        outstanding += fabs(fit->raw[i] - own) < fabs(fit->raw[i] - other) ? 1 : 0;
    for (guint i = 0; i < fit->spikes->len; i++)
        alike += g_array_index(fit->spikes, double, i) > height / 2 ? 1 : 0;
    return fit->count * pow((double)alike / fit->count, outstanding) > risk;
}

/* Student's t of a cut, or zero if it may be no step at all. */
static double strength(const Fit *fit, guint index, double risk) {
    guint from = cut_at(fit, index - 1), at = cut_at(fit, index), to = cut_at(fit, index + 1);
    /* A first result alone that is worse is often a cold start, and nothing says otherwise. */
    gboolean cold =
        at == 1 && verdict_of_move(step(fit, from, at, to), fit->better) != VERDICT_REGRESSED;
    return cold || may_be_spikes(fit, from, at, to, risk)
               ? 0
               : sqrt(gain(fit, from, at, to)) / fit->noise;
}

/* Drops each cut that is too weak and no stronger than its neighbours. FALSE if there is none. */
static gboolean prune(Fit *fit, double risk) {
    guint count = fit->cuts->len, freedom = fit->count + 1 - count, kept = 1;
    if (count == 2)
        return FALSE;
    /* Any stretch of the series might have stood out. */
    double stretches = fit->count * (fit->count - 1.0) / 2;
    double needed = freedom ? student_quantile(1 - risk / stretches / 2, freedom) : INFINITY;
    g_autofree double *strengths = g_new(double, count);
    strengths[0] = strengths[count - 1] = INFINITY;
    for (guint i = 1; i + 1 < count; i++)
        strengths[i] = strength(fit, i, risk);
    for (guint i = 1; i < count; i++)
        if (strengths[i] >= needed || strengths[i] >= strengths[i - 1] ||
            strengths[i] > strengths[i + 1])
            g_array_index(fit->cuts, guint, kept++) = cut_at(fit, i);
    g_array_set_size(fit->cuts, kept);
    return kept < count;
}

static LevelShift describe(const Fit *fit, guint index) {
    guint from = cut_at(fit, index - 1), at = cut_at(fit, index), to = cut_at(fit, index + 1);
    LevelShift shift = {.at = at,
                        .good = at - 1,
                        .bad = at,
                        .before = scale_undo(fit->scale, fit->origin + level(fit, from, at)),
                        .after = scale_undo(fit->scale, fit->origin + level(fit, at, to))};
    double enough = gain(fit, from, at, to) - PLACE_DOUBT * fit->noise * fit->noise;
    for (guint other = from + 1; other < to; other++)
        if (gain(fit, from, other, to) >= enough) {
            shift.good = MIN(shift.good, other - 1);
            shift.bad = MAX(shift.bad, other);
        }
    /* A spike beside a step looks like a part of it. */
    guint margin = fit->spikes->len ? LONGEST_SPIKE : 0;
    shift.good -= MIN(margin, shift.good - from);
    shift.bad += MIN(margin, to - 1 - shift.bad);
    return shift;
}

/* A lone point between two levels does not last, so the cuts on its sides make one shift. */
static gboolean leads_to_lone_point(const Fit *fit, guint index) {
    return index + 2 < fit->cuts->len && cut_at(fit, index + 1) - cut_at(fit, index) == 1;
}

static void report(const Fit *fit, Trend *trend, double regression) {
    for (guint first = 1, last = 1; first + 1 < fit->cuts->len; first = ++last) {
        LevelShift shift = describe(fit, first);
        double most = gain_of(fit, first);
        while (leads_to_lone_point(fit, last)) {
            LevelShift next = describe(fit, ++last);
            shift.at = gain_of(fit, last) > most ? next.at : shift.at;
            shift.bad = next.bad;
            shift.after = next.after;
            most = MAX(most, gain_of(fit, last));
        }
        shift.percent = 100 * (shift.after - shift.before) / fabs(shift.before);
        shift.verdict = verdict_of_move(shift.percent, trend->better);
        /* A step of just the size to report measures a little less every other time. */
        if (fabs(shift.percent) * (1 + SIZE_DOUBT * fit->noise / sqrt(most)) >= regression)
            g_array_append_val(trend->shifts, shift);
    }
}

/* Whether a later change won it back, to within what is worth reporting of the level before. */
static gboolean is_undone(const Trend *trend, guint index, double regression) {
    const LevelShift *shift = trend_shift(trend, index);
    double worse = shift->after > shift->before ? 1 : -1;
    for (guint i = index + 1; i < trend->shifts->len; i++) {
        const LevelShift *later = trend_shift(trend, i);
        if (later->verdict == VERDICT_IMPROVED &&
            worse * (later->after - shift->before) <= fabs(shift->before) * regression / 100)
            return TRUE;
    }
    return FALSE;
}

static Scale scale_of(const Trend *trend) {
    Scale scale = {.logarithmic = TRUE};
    for (guint i = 0; i < trend->points->len; i++) {
        scale.logarithmic &= trend_point(trend, i)->value > 0;
        scale.size += fabs(trend_point(trend, i)->value) / trend->points->len;
    }
    return scale;
}

void levels_find(Trend *trend, double regression, double risk) {
    guint count = trend->points->len;
    Scale scale = scale_of(trend);
    trend->noise = NAN;
    if (count < FEWEST_POINTS || scale.size == 0)
        return;
    g_autofree double *raw = g_new(double, count);
    g_autofree double *values = g_new(double, count);
    g_autofree double *sums = g_new0(double, count + 1);
    g_autoptr(GArray) spikes = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) cuts = g_array_new(FALSE, TRUE, sizeof(guint));
    /* An origin of zero brings a level of zero back exactly. */
    double origin = scale.logarithmic ? log(scale.size) : 0;
    Fit fit = {count, scale,        origin, raw, values, sums, spikes, g_array_set_size(cuts, 1),
               0,     trend->better};
    for (guint i = 0; i < count; i++)
        raw[i] = scale_apply(scale, trend_point(trend, i)->value) - origin;
    fit.noise = rough_noise(&fit);
    smooth(&fit);
    propose(&fit, 0, count);
    g_array_append_val(cuts, count);
    do
        refit(&fit);
    while (prune(&fit, risk));
    report(&fit, trend, regression);
    for (guint i = 0; i < trend->shifts->len; i++)
        trend_shift(trend, i)->stands = trend_shift(trend, i)->verdict == VERDICT_REGRESSED &&
                                        !trend->retired && !is_undone(trend, i, regression);
    trend->noise = fit.noise > LEAST_NOISE ? fit.noise : 0;
}
