#include "base/error.h"
#include "engine/checkout.h"
#include "engine/duel.h"
#include "host/trace.h"
#include "run/testing.h"

enum { DEFAULT_MOST_RUNS = 48 };

static gboolean play(Session *session, const Duel *duel, GError **error) {
    Cli *cli = session->cli;
    session->engine->quiet = !cli->screen->verbose;
    DuelResult result = {0};
    if (session_acquire(session, TRUE, error))
        duel_run(session->engine, duel, &result, error);
    g_autoptr(GPtrArray) changes = result.changes;
    g_autoptr(GPtrArray) missing = result.missing;
    if (session->engine->device)
        json_set_text(cli->document, "device", session->engine->device);
    cJSON_AddNumberToObject(cli->document, "builds", result.builds);
    cJSON_AddNumberToObject(cli->document, "tests", result.tests);
    if (!checkout_release(session->engine, error))
        return FALSE;
    screen_say(cli->screen, SAY_HEADING, "%.12s against the baseline %.12s", duel->commits[1],
               duel->commits[0]);
    view_changes(cli->screen, changes, duel->regression);
    gboolean passed = testing_gate(cli, changes, missing, cli->document, error);
    json_set(cli->document, "success", cJSON_CreateBool(passed));
    return passed;
}

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(Session) session = session_open(cli, TRUE, error);
    const Task *test =
        session ? config_test(session->config, cli_flag(cli, FLAG_TYPE), error) : NULL;
    if (!test)
        return FALSE;
    if (!task_has_result(test))
        return fail(error, ERROR_USAGE, "there is nothing to compare: %s has no `result`",
                    test->path);
    Workspace *workspace = session->engine->workspace;
    g_autofree char *baseline = workspace_resolve(workspace, cli_operand(cli, 1), error);
    g_autofree char *current =
        baseline ? workspace_resolve(workspace, cli_operand(cli, 2), error) : NULL;
    if (!current)
        return FALSE;
    Duel duel = {.commits = {baseline, current},
                 .build = config_task(session->config, "build", NULL),
                 .test = session_job(session, test, FALSE),
                 .regression = session_regression(session),
                 .most_runs =
                     (guint)flag_number(&cli->arguments, FLAG_MAX_RUNS, DEFAULT_MOST_RUNS)};
    /* The comparison repeats as often as it must, and runs in a row would not be interleaved. */
    duel.test.repeat = 1;
    if (duel.build)
        session_add(session, duel.build, FALSE);
    g_array_append_val(session->jobs, duel.test);
    trace_stamp(cli->host, cli->document);
    json_set_text(cli->document, "type", test->type);
    json_set_text(cli->document, "baseline_commit", baseline);
    json_set_text(cli->document, "commit", current);
    workspace_aim(workspace, current, 1);
    return session_check(session, session->jobs, error) &&
           (cli_flag(cli, FLAG_DRY_RUN) || play(session, &duel, error));
}

const Command command_compare = {
    .name = "compare",
    .operands = "REPO A B",
    .summary = "Build two commits and test them in turn, until it is sure how B differs from A",
    .examples = "compare my_repo main my-branch -t perf\n"
                "compare my_repo HEAD~1 HEAD -t perf --regression 3 --fail-on-regression",
    .flags = FLAGS(FLAG_TYPE, FLAG_REGRESSION, FLAG_FAIL_ON_REGRESSION, FLAG_MAX_RUNS, RUN_FLAGS),
    .run = run,
};
