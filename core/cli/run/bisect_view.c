#include "bisect_view.h"

#include "base/list.h"
#include "base/text.h"
#include "frame/table.h"

#include <math.h>

enum { MOST_FILES = 12, MOST_CANDIDATES = 20, MOST_VALUES = 3 };

/* The operators worth a column: those that were blamed, or else the first few. */
static GPtrArray *shown_series(const BisectResult *result) {
    GPtrArray *names = g_ptr_array_new();
    EACH (Culprit, culprit, result->finding->culprits)
        EACH (Effect, effect, culprit->effects)
            if (!strings_contain(names, effect->op))
                g_ptr_array_add(names, effect->op);
    if (!names->len && result->symptom.series)
        g_ptr_array_extend(names, result->symptom.series, NULL, NULL);
    g_ptr_array_set_size(names, result->symptom.pass_fail ? 0 : (gint)MIN(names->len, MOST_VALUES));
    return names;
}

/* Sums up the probes of one visit. */
static void add_visit(Table *table, Probe *const *probes, guint count, GPtrArray *names) {
    g_autoptr(Measurement) values = measurement_new();
    guint statuses[PROBE_UNTESTABLE + 1] = {0}, runs = 0;
    for (guint i = 0; i < count; i++) {
        statuses[probes[i]->status]++;
        runs += probes[i]->runs;
        measurement_add_run(values, probes[i]->measurement, AGGREGATE_MEDIAN, NULL);
    }
    g_autoptr(GPtrArray) parts = strings_new();
    EACH (char, name, names) {
        const Series *series = measurement_find(values, name);
        if (series)
            g_ptr_array_add(parts, g_strdup_printf("%s %.5g%s%s", name, series->value,
                                                   *series->unit ? " " : "", series->unit));
    }
    static const char *const words[] = {"passed", "failed", "failed in setup or teardown",
                                        "timed out"};
    for (guint status = parts->len ? PROBE_FAILED : PROBE_PASSED; status < PROBE_UNTESTABLE;
         status++)
        if (statuses[status])
            g_ptr_array_add(parts, count > 1
                                       ? g_strdup_printf("%u %s", statuses[status], words[status])
                                       : g_strdup(words[status]));
    if (statuses[PROBE_UNTESTABLE])
        g_ptr_array_add(parts,
                        g_strdup(runs ? "skipped: source_env failed" : "skipped: does not build"));
    g_autofree char *summary = text_list(parts, parts->len);
    table_add(table, "%u", probes[0]->visit);
    table_add(table, "%.12s", probes[0]->commit);
    table_add(table, "%s", probes[0]->device ? probes[0]->device : "");
    table_add(table, "%u", runs);
    table_add(table, "%s", summary);
}

static int by_visit(gconstpointer a, gconstpointer b) {
    return (int)(*(Probe *const *)a)->visit - (int)(*(Probe *const *)b)->visit;
}

static void print_probes(Screen *screen, const BisectResult *result) {
    g_autoptr(GPtrArray) names = shown_series(result);
    g_autoptr(Table) table = table_new(">Probe|Commit|Device|>Runs|Result");
    /* The sort is stable, and visits that overlapped come apart. */
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, result->prober->probes, NULL, NULL);
    g_ptr_array_sort(sorted, by_visit);
    Probe *const *probes = (Probe *const *)sorted->pdata;
    for (guint first = 0, end = 0; first < result->prober->probes->len; first = end) {
        while (end < result->prober->probes->len && probes[end]->visit == probes[first]->visit)
            end++;
        add_visit(table, probes + first, end - first, names);
    }
    screen_say(screen, SAY_INFO, "%s", "");
    table_print(table, screen);
}

static char *reproduction(const Session *session, const BisectRequest *request,
                          const BisectResult *result, const Culprit *culprit) {
    const Task *test = request->test.task;
    const Sources at = {.commit = culprit->commit};
    if (!test)
        return session_reproduce(session, "build", (const char *[]){NULL}, &at);
    if (test->role == TASK_CASE)
        return session_reproduce(
            session, "suite",
            ARGS("--case", cli_flag(session->cli, FLAG_CASE),
                 cli_flag(session->cli, FLAG_IN_PLACE) || session->config->in_place
                     ? NULL
                     : "--own-suites"),
            &at);
    if (result->symptom.pass_fail || !culprit->parent)
        return session_reproduce(session, "test", ARGS("--type", test->type), &at);
    g_autofree char *before = g_strdup_printf("%.12s", culprit->parent);
    g_autofree char *after = g_strdup_printf("%.12s", culprit->commit);
    const char *regression = cli_flag(session->cli, FLAG_REGRESSION);
    return session_reproduce(
        session, "compare",
        ARGS(before, after, "--type", test->type, regression ? "--regression" : NULL, regression),
        NULL);
}

static char *describe_estimate(forge_estimate estimate, gboolean is_rate) {
    if (is_rate)
        return isnan(estimate.low) ? g_strdup_printf("%.0f%%", 100 * estimate.value)
                                   : g_strdup_printf("%.0f%% [%.0f, %.0f]", 100 * estimate.value,
                                                     100 * estimate.low, 100 * estimate.high);
    return isnan(estimate.low)
               ? g_strdup_printf("%.5g", estimate.value)
               : g_strdup_printf("%.5g [%.5g, %.5g]", estimate.value, estimate.low, estimate.high);
}

static void print_culprit(Screen *screen, const Culprit *culprit, gboolean pass_fail) {
    g_autofree char *files = text_list(culprit->files, MOST_FILES);
    screen_say(screen, SAY_BAD, "\nCulprit: %s", culprit->commit);
    screen_say(screen, SAY_INFO, "  Subject:    %s\n  Author:     %s, %.10s\n  Files:      %s",
               culprit->subject, culprit->author, culprit->date, files);
    /* Rounded down, so that it never claims certainty. */
    if (!isnan(culprit->confidence))
        screen_say(screen, SAY_INFO, "  Confidence: %.1f%%",
                   fmin(floor(1000 * culprit->confidence), 999) / 10);
    EACH (Effect, effect, culprit->effects) {
        g_autofree char *before = describe_estimate(effect->before, pass_fail);
        g_autofree char *after = describe_estimate(effect->after, pass_fail);
        double percent =
            100 * (effect->after.value - effect->before.value) / fabs(effect->before.value);
        g_autofree char *change =
            isfinite(percent) ? g_strdup_printf(" (%+.1f%%)", percent) : g_strdup("");
        if (pass_fail)
            screen_say(screen, SAY_INFO, "  Fails:      %s -> %s of runs", before, after);
        else
            screen_say(screen, SAY_INFO, "  Change:     %s %s -> %s%s%s%s", effect->op, before,
                       after, *effect->unit ? " " : "", effect->unit, change);
    }
}

static void print_candidates(const Session *session, GPtrArray *candidates) {
    Screen *screen = session->cli->screen;
    screen_say(screen, SAY_HEADING, "\nCandidates:");
    for (guint i = 0; i < MIN(candidates->len, MOST_CANDIDATES); i++) {
        g_autofree char *subject =
            git_subject(workspace_git(session->engine->workspace), candidates->pdata[i]);
        screen_say(screen, SAY_INFO, "  %.12s %s", (const char *)candidates->pdata[i], subject);
    }
    if (candidates->len > MOST_CANDIDATES)
        screen_say(screen, SAY_INFO, "  and %u more, which --json lists",
                   candidates->len - MOST_CANDIDATES);
}

void view_bisect(const Session *session, const BisectRequest *request, const BisectResult *result) {
    Screen *screen = session->cli->screen;
    const Finding *finding = result->finding;
    print_probes(screen, result);
    cJSON *entry = json_get(result->record, "culprits")->child;
    EACH (Culprit, culprit, finding->culprits) {
        g_autofree char *command = reproduction(session, request, result, culprit);
        print_culprit(screen, culprit, result->symptom.pass_fail);
        screen_say(screen, SAY_INFO, "  Reproduce:  %s", command);
        json_set_text(entry, "reproduce", command);
        entry = entry->next;
    }
    if (finding->candidates->len)
        print_candidates(session, finding->candidates);
    screen_say(screen, finding->outcome == FORGE_FOUND ? SAY_GOOD : SAY_HEADING,
               "\nOutcome: %s, after %u builds and %u test runs", outcome_name(finding->outcome),
               result->prober->builds, result->prober->runs);
    if (finding->reason)
        screen_say(screen, SAY_INFO, "%s", finding->reason);
}
