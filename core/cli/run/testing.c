#include "testing.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/checkout.h"
#include "engine/plan.h"
#include "suite/archive.h"
#include "suite/keepsakes.h"

#include <fcntl.h>

static gboolean explain_no_baseline(const Testing *testing, const Task *task,
                                    const Baseline *baseline, ErrorCode code, GError **error) {
    if (baseline->objection)
        return fail(error, code, "the stored %s result of %.12s cannot be the baseline: %s",
                    task->type, testing->baseline, baseline->objection);
    return fail(
        error, code,
        "no %s result is stored for %.12s; make one with: forge test %s --type %s --commit %.12s",
        task->type, testing->baseline, testing->session->config->name, task->type,
        testing->baseline);
}

static gboolean check_baseline(const Testing *testing, const Task *task, GError **error) {
    Session *session = testing->session;
    g_auto(Likeness) likeness = {0};
    g_auto(Baseline) baseline = {0};
    if (!engine_likeness(session->engine, task, &likeness, error))
        return FALSE;
    Shortlist *shortlist =
        baseline_preview(session->store, &likeness, testing->baseline, &baseline, error);
    if (!shortlist)
        return fail_within(error, "the baseline cannot be read, so nothing was run: ");
    g_hash_table_replace(testing->shortlists, (Task *)task, shortlist);
    return baseline.sources->child ||
           explain_no_baseline(testing, task, &baseline, ERROR_USAGE, error);
}

gboolean testing_prepare(Testing *testing, Session *session, GError **error) {
    const Cli *cli = session->cli;
    const char *revision = cli_flag(cli, FLAG_BASELINE);
    *testing = (Testing){
        session,
        revision || cli_flag(cli, FLAG_COMPARE_LAST) || cli_flag(cli, FLAG_FAIL_ON_REGRESSION),
        NULL, g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)shortlist_free)};
    if (revision && cli_flag(cli, FLAG_COMPARE_LAST))
        return fail(error, ERROR_USAGE, "give --baseline or --compare-last, not both");
    if (revision &&
        !(testing->baseline = workspace_resolve(session->engine->workspace, revision, error)))
        return FALSE;
    gboolean measures = FALSE;
    for (guint i = 0; i < session->jobs->len; i++) {
        const Task *task = g_array_index(session->jobs, Job, i).task;
        if (task->role != TASK_TEST || !task_has_result(task))
            continue;
        measures = TRUE;
        if (revision && !cli->submitting && !check_baseline(testing, task, error))
            return FALSE;
    }
    return measures || !testing->compares ||
           fail(error, ERROR_USAGE, "there is nothing to compare: no test here has a `result`");
}

void testing_clear(Testing *testing) {
    g_free(testing->baseline);
    g_clear_pointer(&testing->shortlists, g_hash_table_unref);
}

gboolean testing_gate(const Cli *cli, GPtrArray *changes, GPtrArray *missing, cJSON *document,
                      GError **error) {
    json_set(document, "comparison", compare_to_json(changes));
    json_set(document, "missing", json_from_strings(missing));
    g_autofree char *gone = text_list(missing, 20);
    if (missing->len)
        screen_say(cli->screen, SAY_BAD, "  Only the baseline has: %s", gone);
    if (!cli_flag(cli, FLAG_FAIL_ON_REGRESSION))
        return TRUE;
    g_autoptr(GPtrArray) regressed = g_ptr_array_new();
    EACH (Change, change, changes)
        if (change->verdict == VERDICT_REGRESSED)
            g_ptr_array_add(regressed, change->op);
    g_autofree char *list = text_list(regressed, 20);
    return regressed->len
               ? fail(error, ERROR_FAILED, "regressed: %s", list)
               : !missing->len || fail(error, ERROR_FAILED, "no longer measured: %s", gone);
}

static gboolean compare(const Testing *testing, const Job *job, const Measurement *current,
                        Baseline *baseline, cJSON *record, GError **error) {
    const Cli *cli = testing->session->cli;
    if (!baseline->sources->child && testing->baseline)
        return explain_no_baseline(testing, job->task, baseline, ERROR_FAILED, error);
    if (!baseline->sources->child && baseline->unlike && cli_flag(cli, FLAG_FAIL_ON_REGRESSION))
        return fail(error, ERROR_FAILED,
                    "no earlier %s result is like this run. The last one differs: %s\n"
                    "  This run is recorded, so the next like it has a baseline.",
                    job->task->type, baseline->objection);
    if (!baseline->sources->child) {
        screen_say(cli->screen, SAY_INFO, "No earlier result to compare with%s%s",
                   baseline->objection ? "; the last one differs: " : "",
                   baseline->objection ? baseline->objection : "");
        return TRUE;
    }
    const cJSON *source = NULL;
    cJSON_ArrayForEach (source, baseline->sources)
        screen_say(
            cli->screen, SAY_HEADING, "Compared with %.12s%s, measured %.19s%s",
            json_text(source, "commit", ""), json_is_true(source, "dirty") ? " (dirty)" : "",
            json_text(source, "timestamp", ""),
            json_is_true(source, "imported")
                ? " by the Python tool (imported: its machine, unit and variables are unknown)"
                : "");
    Judging judging = {session_regression(testing->session), COMPARE_RISK, job->repeat_aggregate,
                       .paired = FALSE};
    g_autoptr(GPtrArray) changes = compare_measurements(baseline->measurement, current, &judging);
    view_changes(cli->screen, changes, judging.regression);
    if (changes->len < current->series->len)
        screen_say(cli->screen, SAY_INFO, "  %u of the results have no baseline.",
                   current->series->len - changes->len);

    json_set(record, "baselines", g_steal_pointer(&baseline->sources));
    return testing_gate(cli, changes, baseline->missing, record, error);
}

/* Captures are relative to the folder of the step that failed, and only those of this run count. */
static gboolean archive_failure(const Session *session, const Task *task, const Report *report,
                                cJSON *record, GError **error) {
    Engine *engine = session->engine;
    const Step *step = report->failed_step ? report->failed_step : task->steps->pdata[0];
    Resolver resolver;
    resolver_init(&resolver, engine, task, step, engine_place(engine, step, NULL));
    g_autofree char *in_checkout = plan_folder(&resolver, NULL);
    resolver.place = NULL;
    g_autofree char *root =
        resolve_place(&resolver, in_checkout ? in_checkout : engine->workspace->repo_path);
    g_autoptr(GPtrArray) patterns = archive_patterns(&resolver);
    if (!keepsakes_fetch(engine, task, step, &root, patterns, report->started, error))
        return FALSE;
    g_autoptr(Archive) archive = archive_new(session, record);
    g_autofree char *folder =
        archive_capture(archive, task->name, root, patterns, report->started, error);
    if (!folder)
        return FALSE;
    json_set_text(record, "archive", folder);
    screen_say(session->cli->screen, SAY_INFO, "  Archive: %s", folder);
    g_auto(Fd) log = open(report->log, O_RDONLY | O_CLOEXEC);
    g_autoptr(GPtrArray) fixtures = fixtures_new();
    g_autofree char *expectation = report_expectation(report);
    g_autofree char *detail = report_detail(report);
    g_autofree char *reproduce =
        session_reproduce(session, "test", ARGS("--type", task->type), engine->workspace->sources);
    return archive_describe(
               archive, folder,
               &(Failure){task->name, 1, expectation, detail, fixtures, log, 0, reproduce},
               error) &&
           archive_finish(archive, "fail", record, error);
}

gboolean testing_conclude(const Testing *testing, const Job *job, const Report *report,
                          cJSON *record, GError **error) {
    Session *session = testing->session;
    g_auto(Likeness) likeness = {0};
    if (!checkout_confirm(session->engine, record, error) ||
        !engine_likeness(session->engine, job->task, &likeness, error))
        return FALSE;
    likeness_to_json(&likeness, record);
    if (session->engine->device)
        json_set_text(record, "device", session->engine->device);
    json_set_text(record, "op", engine_op(session->engine));
    gboolean compares = testing->compares && !report->failure && task_has_result(job->task);
    /* The search comes first, or the record would be its own baseline. Its failure loses nothing.
     */
    g_auto(Baseline) baseline = {0};
    g_autoptr(GError) cause = NULL;
    if (report->failure && job->task->archives)
        archive_failure(session, job->task, report, record, &cause);
    if (compares && !baseline_find(session->store, &likeness, testing->baseline,
                                   g_hash_table_lookup(testing->shortlists, job->task),
                                   report->measurement, &baseline, &cause))
        g_prefix_error(&cause, "the test passed, but could not be compared: ");
    if (!store_append(session->store, record, error)) {
        json_set(record, "success", cJSON_CreateFalse());
        return FALSE;
    }
    return cause
               ? fail_with(error, &cause)
               : !compares || compare(testing, job, report->measurement, &baseline, record, error);
}
