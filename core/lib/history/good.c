#include "history/good.h"

#include "base/error.h"
#include "base/list.h"
#include "history/streak.h"

#include <math.h>

/* With fewer points a change can be large and still not proven. */
enum { FEW_POINTS = 8 };

void known_good_clear(KnownGood *good) {
    g_free(good->commit);
    g_free(good->reason);
}

typedef enum { SIGN_NONE, SIGN_PASSED, SIGN_FAILED } Sign;
typedef Sign (*Judge)(const cJSON *record, const char *subject);

static Sign judge_test(const cJSON *record, const char *op) {
    return !streak_speaks_for(record, op) ? SIGN_NONE
           : record_succeeded(record)     ? SIGN_PASSED
                                          : SIGN_FAILED;
}

static Sign judge_case(const cJSON *record, const char *id) {
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_get(record, "failed"))
        if (g_str_equal(json_text(entry, "test_case_id", ""), id))
            return SIGN_FAILED;
    cJSON_ArrayForEach (entry, json_get(record, "passed"))
        if (g_strcmp0(entry->valuestring, id) == 0)
            return SIGN_PASSED;
    return SIGN_NONE;
}

/* The newest commit before the tip with a pass and no failure. */
static void find_passing(const Runs *runs, Judge judge, const char *subject, KnownGood *good) {
    for (guint i = 0; i < runs->list->len && !good->commit;) {
        const Landmark *commit = ((StoredRun *)runs->list->pdata[i])->commit;
        Sign worst = SIGN_NONE;
        for (; i < runs->list->len && ((StoredRun *)runs->list->pdata[i])->commit == commit; i++) {
            const StoredRun *run = runs->list->pdata[i];
            Sign sign = judge(run->record, subject);
            worst = MAX(worst, sign == SIGN_PASSED && !run->on_line ? SIGN_NONE : sign);
        }
        if (worst == SIGN_PASSED && commit->depth)
            *good = (KnownGood){g_strdup(commit->id), g_strdup("the last that passed")};
    }
}

static gboolean read_passing(const RunQuery *query, Judge judge, const char *subject,
                             KnownGood *good, GError **error) {
    RunQuery whole = *query;
    whole.op = NULL;
    g_autoptr(Runs) runs = runs_read(&whole, error);
    if (runs)
        find_passing(runs, judge, subject, good);
    return runs != NULL;
}

gboolean known_good_passing(const RunQuery *query, KnownGood *good, GError **error) {
    return read_passing(query, judge_test, query->op, good, error);
}

gboolean known_good_case(const RunQuery *query, const char *id, KnownGood *good, GError **error) {
    return read_passing(query, judge_case, id, good, error);
}

/* The newest point that is no worse than `bar`, unless that is the tip. */
static const Point *last_within(const Trend *trend, double bar) {
    for (guint i = trend->points->len; i-- > 0;) {
        const Point *point = trend_point(trend, i);
        if (point->value == bar ||
            verdict_of_move(point->value - bar, trend->better) == VERDICT_IMPROVED)
            return point->commit->depth ? point : NULL;
    }
    return NULL;
}

/* NULL unless the trend ends worse than it was. */
static const Point *before_regression(const Trend *trend, const BisectConfig *settings) {
    if (trend->retired)
        return NULL;
    if (!isnan(settings->threshold))
        return last_within(trend, settings->threshold);
    for (guint i = 0; i < trend->shifts->len; i++)
        if (trend_shift(trend, i)->stands)
            return trend_point(trend, trend_shift(trend, i)->good);
    double now = trend_point(trend, trend->points->len - 1)->value;
    double change = settings->regression / 100;
    return !trend->shifts->len && trend->points->len < FEW_POINTS && now > 0
               ? last_within(trend, now / (trend->better == FORGE_LOWER_IS_BETTER ? 1 + change
                                                                                  : 1 - change))
               : NULL;
}

gboolean known_good_measured(const RunQuery *query, const Config *config,
                             const BisectConfig *settings, KnownGood *good, GError **error) {
    g_autoptr(Timeline) timeline = timeline_read(query, config, settings->regression, error);
    if (!timeline)
        return FALSE;
    const Point *oldest = NULL;
    const Trend *cause = NULL;
    EACH (Track, track, timeline->tracks)
        EACH (Trend, trend, track->trends) {
            const Point *point = before_regression(trend, settings);
            if (point && (!oldest || point->commit->order < oldest->commit->order)) {
                oldest = point;
                cause = trend;
            }
        }
    if (!oldest)
        return known_good_passing(query, good, error);
    *good = (KnownGood){g_strdup(oldest->commit->id),
                        g_strdup_printf("where %s was %g%s%s, and is %g at last", cause->op,
                                        oldest->value, *cause->unit ? " " : "", cause->unit,
                                        trend_point(cause, cause->points->len - 1)->value)};
    return TRUE;
}
