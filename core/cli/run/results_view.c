#include "results_view.h"

#include "base/list.h"
#include "frame/table.h"

#include <math.h>

static void view_checks(Screen *screen, const cJSON *checks) {
    guint passed = 0, failed = 0, skipped = 0;
    for (const cJSON *check = checks->child; check; check = check->next) {
        passed += g_str_equal(check->valuestring, "pass") ? 1 : 0;
        failed += g_str_equal(check->valuestring, "fail") ? 1 : 0;
        skipped += g_str_equal(check->valuestring, "skip") ? 1 : 0;
    }
    screen_say(screen, failed ? SAY_BAD : SAY_INFO, "  Checks: %u passed, %u failed, %u skipped",
               passed, failed, skipped);
}

void view_results(Screen *screen, const Measurement *measurement) {
    g_autoptr(Table) table = table_new("Result|>Value|Unit|Runs");
    EACH (Series, series, measurement->series) {
        table_add(table, "%s", series->name);
        if (g_str_equal(series->unit, "pass")) {
            table_add(table, "%s", series->value > 0 ? "pass" : "FAIL");
            table_add(table, "%s", "");
            table_tone(table, series->value > 0 ? SAY_INFO : SAY_BAD);
        } else {
            table_add(table, "%.9g", series->value);
            table_add(table, "%s", series->unit);
        }
        if (series->samples->len > 1)
            table_add(table, "%u, from %.6g to %.6g", series->samples->len,
                      aggregate_values(AGGREGATE_MIN, series->samples),
                      aggregate_values(AGGREGATE_MAX, series->samples));
        else
            table_add(table, "%s", "");
    }
    table_print(table, screen);
    if (measurement->checks->child)
        view_checks(screen, measurement->checks);
    if (measurement->left_out)
        screen_say(screen, SAY_INFO, "  Left out: %" G_GUINT64_FORMAT " empty or N/A cell%s",
                   measurement->left_out, measurement->left_out == 1 ? "" : "s");
}

void view_changes(Screen *screen, GPtrArray *changes, double regression) {
    g_autoptr(Table) table =
        table_new("Result|>Baseline|>Current|Unit|>Change|95% interval|Verdict");
    gboolean rough = FALSE, undirected = FALSE;
    EACH (Change, change, changes) {
        table_add(table, "%s", change->op);
        table_add(table, "%.6g", change->baseline);
        table_add(table, "%.6g", change->current);
        table_add(table, "%s", change->unit);
        table_add(table, "%+.1f%%", change->percent);
        if (isnan(change->low))
            table_add(table, "%s", "");
        else
            table_add(table, "%+.1f%% to %+.1f%%", change->low, change->high);
        table_add(table, "%s", change->verdict ? verdict_name(change->verdict) : "");
        table_tone(table, change->verdict == VERDICT_REGRESSED  ? SAY_BAD
                          : change->verdict == VERDICT_IMPROVED ? SAY_GOOD
                                                                : SAY_INFO);
        rough |= change->verdict && isnan(change->low) && change->baseline != 0;
        undirected |= !change->verdict;
    }
    table_print(table, screen);
    if (rough)
        screen_say(screen, SAY_INFO,
                   "  Too few samples for an interval (%d runs a side, with --repeat): judged "
                   "against --regression %g%% alone.",
                   COMPARE_FEWEST_RUNS, regression);
    if (undirected)
        screen_say(
            screen, SAY_INFO,
            "  An accuracy figure has no verdict until result.better says which way is better.");
}
