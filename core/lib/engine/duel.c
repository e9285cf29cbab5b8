#include "engine/duel.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/checkout.h"
#include "engine/job.h"
#include "engine/ledger.h"

#include <math.h>

/* Where a switch needs a build, each turn has up to this many runs, and counts as their median. */
enum { LONGEST_TURN = 4 };

typedef struct {
    Engine *engine;
    const Duel *duel;
    DuelResult *result;
    int side;            /* The commit that the engine is on, or -1. */
    char *timestamps[2]; /* Of each side's last build. NULL until its first. */

    Measurement *turns[2];
    double switch_seconds, test_seconds; /* The latest of each. */
} Match;

static Report *run_task(Match *match, const Job *job, GError **error) {
    g_autoptr(Report) report = job_run(match->engine, job, error);
    if (!report || !report->failure)
        return g_steal_pointer(&report);
    g_autofree char *where = g_strdup_printf(" at %.12s", match->duel->commits[match->side]);
    checkout_fail(match->engine, job->task, report, where, error);
    return NULL;
}

static gboolean switch_to(Match *match, int side, GError **error) {
    Engine *engine = match->engine;
    const Task *build = match->duel->build;
    gboolean first = !match->timestamps[side];
    double start = host_clock();
    match->side = side;

    if (!first && engine->workspace->mode == TREE_PRIVATE && (!build || engine->config->isolated)) {
        /* Its worktree and its build are as it left them. */
        engine_reset(engine);
        workspace_aim(engine->workspace, match->duel->commits[side], (guint)side);
        text_replace(&engine->timestamp, g_strdup(match->timestamps[side]));
        return TRUE;
    }
    g_autofree char *reason = NULL;
    if (!checkout_move(engine, match->duel->commits[side], (guint)side, error) ||
        (build && !ledger_needs_build(engine, build, &reason, error)))
        return FALSE;
    if (first || reason)
        text_replace(&match->timestamps[side], g_strdup(engine->timestamp));
    else
        text_replace(&engine->timestamp, g_strdup(match->timestamps[side]));
    if (build && (first || reason)) {
        if (first)
            host_say(engine->host, SAY_INFO, "Building %.12s in %s", match->duel->commits[side],
                     engine->workspace->root);
        Job job = job_for(build);
        match->result->builds++;
        g_autoptr(Report) report = run_task(match, &job, error);
        if (!report)
            return FALSE;
    }
    /* A first build says nothing of what an incremental one costs. */
    match->switch_seconds = first || !reason ? 0 : host_clock() - start;
    return TRUE;
}

static Measurement *take_turn(Match *match, int side, guint length, GError **error) {
    if (side != match->side && !switch_to(match, side, error))
        return NULL;
    g_autoptr(Measurement) runs = measurement_new();
    for (guint i = 0; i < length; i++) {
        g_autoptr(Report) report = run_task(match, &match->duel->test, error);
        if (!report)
            return NULL;
        match->result->tests += report->runs;
        match->test_seconds = report->seconds;
        measurement_collapse(report->measurement);
        if (!measurement_add_run(runs, report->measurement, AGGREGATE_MEDIAN, error))
            return NULL;
    }
    measurement_collapse(runs);
    return g_steal_pointer(&runs);
}

/* The order is AB BA AB ..., which cancels a steady drift and halves the switches. */
static gboolean play_pair(Match *match, GError **error) {
    guint left = match->duel->most_runs - MIN(match->duel->most_runs, match->result->tests / 2);
    double wanted = round(match->switch_seconds / MAX(2 * match->test_seconds, 1e-3));
    guint length = (guint)CLAMP(wanted, 1, CLAMP(left / match->duel->test.repeat, 1, LONGEST_TURN));
    for (int i = 0, side = MAX(match->side, 0); i < 2; i++, side = !side) {
        g_autoptr(Measurement) turn = take_turn(match, side, length, error);
        if (!turn || !measurement_add_run(match->turns[side], turn, AGGREGATE_MEDIAN, error))
            return FALSE;
    }
    match->result->pairs++;
    return TRUE;
}

static gboolean check_alike(const Match *match, GError **error) {
    gboolean shared = FALSE;
    EACH (Series, after, match->turns[1]->series) {
        const Series *before = measurement_find(match->turns[0], after->name);
        if (before && !g_str_equal(before->unit, after->unit))
            return fail(error, ERROR_FAILED,
                        "'%s' is in '%s' at one commit and in '%s' at the other", after->name,
                        before->unit, after->unit);
        shared |= before != NULL;
    }
    return shared || fail(error, ERROR_FAILED, "the two commits have no result of the same name");
}

static guint next_look(guint pairs) {
    return MAX(pairs + pairs / 2, COMPARE_FEWEST_RUNS);
}

static gboolean play(Match *match, GError **error) {
    const Duel *duel = match->duel;
    DuelResult *result = match->result;
    /* Each look at the data is a chance of a false verdict, so they share the risk. */
    guint looks = 1;
    for (guint pairs = next_look(0); pairs < duel->most_runs; pairs = next_look(pairs))
        looks++;
    Judging judging = {duel->regression, COMPARE_RISK / looks, AGGREGATE_MEDIAN, .paired = TRUE};
    for (gboolean spent = FALSE; !spent;) {
        for (guint look = next_look(result->pairs); result->pairs < look && !spent;) {
            if (!play_pair(match, error) || !check_alike(match, error))
                return FALSE;
            spent = result->tests / 2 >= duel->most_runs;
        }
        g_clear_pointer(&result->changes, g_ptr_array_unref);
        result->changes = compare_measurements(match->turns[0], match->turns[1], &judging);
        guint unsure = compare_count(result->changes, VERDICT_UNSURE);
        host_say(match->engine->host, SAY_INFO, "After %u runs of each: %u of %u decided",
                 result->tests / 2, result->changes->len - unsure, result->changes->len);
        if (!unsure)
            break;
    }
    return TRUE;
}

gboolean duel_run(Engine *engine, const Duel *duel, DuelResult *result, GError **error) {
    engine->keeps_device = TRUE;
    g_autoptr(Measurement) baseline = measurement_new();
    g_autoptr(Measurement) current = measurement_new();
    Match match = {
        .engine = engine, .duel = duel, .result = result, .side = -1, .turns = {baseline, current}};
    gboolean played = play(&match, error);
    g_autoptr(GPtrArray) missing = measurement_beyond(baseline, current);
    result->missing = strings_new();
    g_ptr_array_extend(result->missing, missing, strings_copy, NULL);
    g_free(match.timestamps[0]);
    g_free(match.timestamps[1]);
    return played;
}
