#include "history_view.h"

#include "base/list.h"
#include "base/text.h"
#include "frame/table.h"

#include <math.h>

enum { SPARK_WIDTH = 40, MOST_ROWS = 20, MOST_COLUMNS = 4 };

/* A sparkline is at least this high, in relation to its level, so that a flat one looks flat. */
static const double LEAST_SPAN = 0.2;

/* The first of `count` items that falls into a column. */
static guint column_start(guint column, guint count) {
    return (guint)((guint64)column * count / MIN(count, SPARK_WIDTH));
}

static char *sparkline(const Trend *trend) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    guint count = trend->points->len;
    g_autoptr(GArray) heights = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint column = 0; column < MIN(count, SPARK_WIDTH); column++) {
        g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
        for (guint i = column_start(column, count); i < column_start(column + 1, count); i++)
            g_array_append_val(values, trend_point(trend, i)->value);
        g_array_append_vals(heights, &(double){aggregate_values(AGGREGATE_MEDIAN, values)}, 1);
    }
    double low = aggregate_values(AGGREGATE_MIN, heights);
    double span = MAX(aggregate_values(AGGREGATE_MAX, heights) - low, LEAST_SPAN * fabs(low));
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < heights->len; i++) {
        double share = (g_array_index(heights, double, i) - low) / span;
        g_string_append(line, bars[share > 0 ? lround(share * (G_N_ELEMENTS(bars) - 1)) : 0]);
    }
    return g_string_free(line, FALSE);
}

static void view_heading(Screen *screen, const Track *track) {
    g_autoptr(GString) line = g_string_new(track->type);
    if (record_is_imported(track->newest))
        g_string_append(line, ", by the Python tool");
    else
        g_string_append_printf(line, " on %s", track->machine);
    const cJSON *variable = NULL;
    cJSON_ArrayForEach (variable, track->variables)
        if (variable->string && variable->valuestring)
            g_string_append_printf(line, ", %s=%s", variable->string, variable->valuestring);
    screen_say(screen, SAY_HEADING, "\n%s%s", line->str, track->fate ? " (superseded)" : "");
}

static void view_trends(Screen *screen, const Track *track) {
    g_autoptr(Table) table = table_new("Result|Oldest to newest|>Newest|Unit|>Noise|>Commits");
    EACH (Trend, trend, track->trends) {
        g_autofree char *line = sparkline(trend);
        table_add(table, "%s", trend->op);
        table_add(table, "%s", line);
        table_add(table, "%.6g", trend_point(trend, trend->points->len - 1)->value);
        table_add(table, "%s", trend->unit);
        if (isnan(trend->noise))
            table_add(table, "%s", "");
        else
            table_add(table, "%.1f%%", 100 * trend->noise);
        table_add(table, "%u", trend->points->len);
    }
    table_print(table, screen);
}

static void view_shift(const Session *session, const Trend *trend, const LevelShift *shift) {
    Screen *screen = session->cli->screen;
    const Landmark *commit = trend_point(trend, shift->at)->commit;
    g_autofree char *size =
        isfinite(shift->percent) ? g_strdup_printf(" %+.1f%%", shift->percent) : g_strdup("");
    screen_say(screen,
               shift->verdict == VERDICT_REGRESSED  ? SAY_BAD
               : shift->verdict == VERDICT_IMPROVED ? SAY_GOOD
                                                    : SAY_INFO,
               "  %s %s%s (%.4g to %.4g%s%s), first seen at %.12s %s%s", trend->op,
               shift->verdict ? verdict_name(shift->verdict) : "changed", size, shift->before,
               shift->after, *trend->unit ? " " : "", trend->unit, commit->id, commit->subject,
               shift->at + 1 == trend->points->len ? " (one result so far)" : "");
    g_autofree char *command = chronicle_bisect_command(session, trend, shift);
    if (command)
        screen_say(screen, SAY_INFO, "    %s", command);
}

static void view_health(const Session *session, const Track *track, const Health *health) {
    const GArray *checkups = health->checkups;
    g_autoptr(GString) marks = g_string_new(NULL);
    guint failures = 0;
    for (guint i = 0; i < checkups->len; i++) {
        const Checkup *checkup = &g_array_index(checkups, Checkup, i);
        failures += checkup->failed;
        if (i + SPARK_WIDTH >= checkups->len)
            g_string_append_c(marks, !checkup->failed ? '.' : checkup->passed ? 'f' : 'F');
    }
    if (!failures && track->trends->len)
        return;
    const Checkup *last = &g_array_index(checkups, Checkup, checkups->len - 1);
    screen_say(session->cli->screen, last->failed ? SAY_BAD : SAY_INFO, "  %s%s%s  %s at %.12s",
               health->op ? health->op : "", health->op ? "  " : "", marks->str,
               last->failed ? "fails" : "passes", last->commit->id);
    Streak streak = streak_of_test(track, health);
    g_autofree char *command = streak.failing && streak.good && !track->fate
                                   ? chronicle_next_step(session, &streak, FLAG_TYPE, track->type)
                                   : NULL;
    if (command)
        screen_say(session->cli->screen, SAY_INFO, "    %s", command);
}

static char *summarise(const cJSON *record) {
    g_autoptr(GPtrArray) cells = strings_new();
    g_autoptr(Measurement) measurement = measurement_from_json(record);
    if (!record_succeeded(record))
        return g_strdup("FAILED");
    if (measurement)
        EACH (Series, series, measurement->series)
            if (!g_str_equal(series->unit, "pass"))
                g_ptr_array_add(cells, g_strdup_printf("%s=%.6g", series->name, series->value));
    return cells->len ? text_list(cells, MOST_COLUMNS) : g_strdup("passed");
}

static void view_runs(const Session *session, const GPtrArray *runs) {
    const Cli *cli = session->cli;
    guint shown = cli_flag(cli, FLAG_LIMIT) ? runs->len : MIN(runs->len, MOST_ROWS);
    g_autoptr(Table) table = table_new("Commit|Subject|Test|Run at|Results");
    for (guint i = 0; i < shown; i++) {
        const StoredRun *run = runs->pdata[i];
        const char *subject = *run->commit->id ? run->commit->subject : "";
        g_autofree char *start = g_utf8_substring(subject, 0, MIN(g_utf8_strlen(subject, -1), 40));
        g_autofree char *summary = summarise(run->record);
        table_add(table, "%.12s%s", run->commit->id, run->on_line ? "" : " (side)");
        table_add(table, "%s", start);
        table_add(table, "%s%s", json_text(run->record, "type", ""),
                  record_is_imported(run->record) ? " (imported)" : "");
        table_add(table, "%.16s", json_text(run->record, "timestamp", ""));
        table_add(table, "%s", summary);
        table_tone(table, record_succeeded(run->record) ? SAY_INFO : SAY_BAD);
    }
    table_print(table, cli->screen);
    if (shown < runs->len)
        screen_say(cli->screen, SAY_INFO, "  and %u more, which --limit %u lists",
                   runs->len - shown, runs->len);
}

void view_left_out(const Session *session, const Runs *runs) {
    Screen *screen = session->cli->screen;
    const char *tip = cli_operand(session->cli, 1);
    if (runs->dirty)
        screen_say(screen, SAY_INFO, "Runs left out, of a tree with modified files: %u",
                   runs->dirty);
    if (runs->shallow)
        screen_say(
            screen, SAY_INFO,
            "Runs left out, of commits that are not known to be ancestors: %u. " SHALLOW_ADVICE ".",
            runs->astray);
    else if (runs->astray)
        screen_say(screen, SAY_INFO,
                   "Runs left out, of commits that are no ancestors of %s: %u (name a branch to "
                   "see its own)",
                   tip ? tip : "HEAD", runs->astray);
    if (runs->cut && !cli_flag(session->cli, FLAG_LIMIT))
        screen_say(screen, SAY_INFO, "Older runs were not read; --limit 0 reads all.");
}

void view_history(const Session *session, const Timeline *timeline) {
    Screen *screen = session->cli->screen;
    if (!timeline->records->len)
        screen_say(screen, SAY_INFO, "No such runs of %s are stored. forge test stores one.",
                   session->config->name);
    view_runs(session, timeline->runs->list);
    view_left_out(session, timeline->runs);
    EACH (Track, track, timeline->tracks) {
        view_heading(screen, track);
        view_trends(screen, track);
        EACH (Trend, trend, track->trends)
            for (guint i = 0; i < trend->shifts->len; i++)
                view_shift(session, trend, trend_shift(trend, i));
        EACH (Health, health, track->healths)
            view_health(session, track, health);
    }
}
