#include "results/compare.h"

#include "base/list.h"
#include "base/student.h"
#include "results/scale.h"

#include <math.h>

/* The share of pairs that is cut from each end, so that a spike on a shared card does not count. */
static const double TRIM = 0.2;
/* The standard error of a median, over that of a mean. */
static const double MEDIAN_ERROR = 1.2533;

typedef struct {
    double centre, error, freedom;
} Estimate;

static double sample(const Series *series, guint index) {
    return g_array_index(series->samples, double, index);
}

static double to_percent(Scale scale, double difference) {
    return 100 * (scale.logarithmic ? expm1(difference) : difference);
}

static double squared_deviations(const GArray *values) {
    double mean = aggregate_values(AGGREGATE_AVG, values), sum = 0;
    for (guint i = 0; i < values->len; i++)
        sum += pow(g_array_index(values, double, i) - mean, 2);
    return sum;
}

static GArray *scaled_samples(const Series *series, Scale scale) {
    GArray *values = g_array_copy(series->samples);
    for (guint i = 0; i < values->len; i++)
        g_array_index(values, double, i) = scale_apply(scale, sample(series, i));
    return values;
}

/* Student's two-sample interval, around the difference of the values that the user sees. */
static Estimate estimate_unpaired(const Series *before, const Series *after, const Change *change,
                                  Scale scale, Aggregate how) {
    g_autoptr(GArray) a = scaled_samples(before, scale);
    g_autoptr(GArray) b = scaled_samples(after, scale);
    double freedom = a->len + b->len - 2;
    double variance = (squared_deviations(a) + squared_deviations(b)) / freedom;
    /* An extreme varies no more than one run does. */
    double share = how == AGGREGATE_MIN || how == AGGREGATE_MAX ? 2 : 1.0 / a->len + 1.0 / b->len;
    return (Estimate){scale_apply(scale, change->current) - scale_apply(scale, change->baseline),
                      sqrt(variance * share) * (how == AGGREGATE_MEDIAN ? MEDIAN_ERROR : 1),
                      freedom};
}

/* The trimmed mean of the pairs' differences, with the error of Tukey and McLaughlin. */
static Estimate estimate_paired(const Series *before, const Series *after, Scale scale) {
    g_autoptr(GArray) differences = scaled_samples(after, scale);
    double *sorted = &g_array_index(differences, double, 0);
    guint count = differences->len, cut = (guint)(TRIM * count), kept = count - 2 * cut;
    for (guint i = 0; i < count; i++)
        sorted[i] -= scale_apply(scale, sample(before, i));
    g_array_sort(differences, aggregate_order);
    double sum = 0;
    for (guint i = 0; i < count; i++) {
        sum += i >= cut && i < count - cut ? sorted[i] : 0;
        sorted[i] = CLAMP(sorted[i], sorted[cut], sorted[count - cut - 1]);
    }
    return (Estimate){sum / kept, sqrt(squared_deviations(differences) / (kept * (kept - 1.0))),
                      kept - 1.0};
}

Verdict verdict_of_move(double move, forge_direction better) {
    if (better == FORGE_NO_DIRECTION)
        return VERDICT_NONE;
    return (move > 0) == (better == FORGE_LOWER_IS_BETTER) ? VERDICT_REGRESSED : VERDICT_IMPROVED;
}

static Verdict judge(const Change *change, forge_direction better, double regression) {
    if (better == FORGE_NO_DIRECTION)
        return VERDICT_NONE;
    gboolean rough = isnan(change->low);
    /* Rounding must not decide a change of exactly the size to report. */
    double least = regression * (1 - 1e-9);
    if (change->percent != 0 && fabs(change->percent) >= least &&
        (rough || change->low > 0 || change->high < 0))
        return verdict_of_move(change->percent, better);
    return rough || (change->low >= -regression && change->high <= regression) ? VERDICT_SAME
                                                                               : VERDICT_UNSURE;
}

static Change *compare_series(const Series *before, const Series *after, const Judging *judging,
                              double risk) {
    gboolean paired = judging->paired && before->samples->len == after->samples->len;
    Change *change = g_new(Change, 1);
    *change = (Change){.op = g_strdup(after->name),
                       .unit = g_strdup(after->unit),
                       .baseline = aggregate_values(judging->how, before->samples),
                       .current = aggregate_values(judging->how, after->samples),
                       .low = NAN,
                       .high = NAN};
    Scale scale = {MIN(aggregate_values(AGGREGATE_MIN, before->samples),
                       aggregate_values(AGGREGATE_MIN, after->samples)) > 0,
                   fabs(change->baseline)};
    change->percent = change->current == change->baseline
                          ? 0
                          : 100 * (change->current - change->baseline) / scale.size;
    if (MIN(before->samples->len, after->samples->len) >= COMPARE_FEWEST_RUNS && scale.size > 0) {
        Estimate estimate = paired ? estimate_paired(before, after, scale)
                                   : estimate_unpaired(before, after, change, scale, judging->how);
        double reach = estimate.error * student_quantile(1 - risk / 2, estimate.freedom);
        change->low = to_percent(scale, estimate.centre - reach);
        change->high = to_percent(scale, estimate.centre + reach);
        if (paired) {
            change->percent = to_percent(scale, estimate.centre);
            change->current = change->baseline + scale.size * change->percent / 100;
        }
    }
    change->verdict = judge(change, after->better, judging->regression);
    return change;
}

static void change_free(gpointer data) {
    Change *change = data;
    g_free(change->op);
    g_free(change->unit);
    g_free(change);
}

GPtrArray *compare_measurements(const Measurement *baseline, const Measurement *current,
                                const Judging *judging) {
    guint shared = 0;
    EACH (Series, after, current->series)
        shared += measurement_find(baseline, after->name) ? 1 : 0;
    GPtrArray *changes = g_ptr_array_new_with_free_func(change_free);
    EACH (Series, after, current->series) {
        const Series *before = measurement_find(baseline, after->name);
        if (before)
            g_ptr_array_add(changes,
                            compare_series(before, after, judging, judging->risk / shared));
    }
    return changes;
}

guint compare_count(GPtrArray *changes, Verdict verdict) {
    guint count = 0;
    EACH (Change, change, changes)
        count += change->verdict == verdict ? 1 : 0;
    return count;
}

const char *verdict_name(Verdict verdict) {
    static const char *const names[] = {NULL, "same", "unsure", "improved", "regressed"};
    return names[verdict];
}

cJSON *compare_to_json(GPtrArray *changes) {
    cJSON *rows = cJSON_CreateArray();
    EACH (Change, change, changes) {
        cJSON *row = json_append_object(rows);
        json_set_text(row, "op", change->op);
        cJSON_AddNumberToObject(row, "baseline", change->baseline);
        cJSON_AddNumberToObject(row, "current", change->current);
        cJSON_AddNumberToObject(row, "change_percent", change->percent);
        json_set(row, "interval_percent",
                 isnan(change->low)
                     ? cJSON_CreateNull()
                     : cJSON_CreateDoubleArray((double[]){change->low, change->high}, 2));
        json_set_text(row, "verdict", verdict_name(change->verdict));
    }
    return rows;
}
