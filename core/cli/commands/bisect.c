#include "base/error.h"
#include "bisect/graph.h"
#include "engine/checkout.h"
#include "run/bisect_view.h"
#include "suite/probe_case.h"
#include "suite/suite.h"
#include "trends/chronicle.h"

#include <math.h>

enum { MOST_JOBS = 64 };

/* Leaves request->test without a task if the build is the test. */
static gboolean choose_test(Session *session, BisectRequest *request, CaseProbe *probe,
                            GError **error) {
    const char *type = cli_flag(session->cli, FLAG_TYPE);
    if (cli_flag(session->cli, FLAG_CASE)) {
        if (type)
            return fail(error, ERROR_USAGE, "give --type or --case, not both");
        if (!case_probe_open(probe, session, error))
            return FALSE;
        request->test = case_probe_job(probe);
        request->case_id = probe->item->id;
    } else if (g_strcmp0(type, "build") != 0 || config_test(session->config, type, NULL)) {
        const Task *test = config_test(session->config, type, error);
        if (!test)
            return FALSE;
        request->test = session_job(session, test, FALSE);
    }
    return TRUE;
}

static gboolean choose_tasks(Session *session, BisectRequest *request, CaseProbe *probe,
                             GError **error) {
    if (!choose_test(session, request, probe, error))
        return FALSE;
    const Task *test = request->test.task;
    if (!test || session->config->bisect.build_before_test)
        request->build = config_task(session->config, "build", test ? NULL : error);
    if (!test && !request->build)
        return FALSE;
    if (cli_flag(session->cli, FLAG_THRESHOLD) && !(test && task_is_measured(test)))
        return fail(error, ERROR_USAGE,
                    "--threshold does not apply: this search goes by pass or fail");
    if (request->build)
        session_add(session, request->build, FALSE);
    if (test)
        g_array_append_val(session->jobs, request->test);
    return TRUE;
}

static gboolean check_jobs(const Session *session, guint jobs, GError **error) {
    if (jobs > 1 && session->engine->workspace->mode == TREE_IN_PLACE)
        return fail(error, ERROR_USAGE,
                    "--jobs needs a private worktree for each job, so it cannot work in place");
    return jobs == 1 || session->config->isolated ||
           fail(error, ERROR_USAGE,
                "--jobs builds several commits at once, so they must not install into one folder.\n"
                "Give each its own with {worker} or {commit}, in the build and in the tests, and "
                "then promise it:\n"
                "  \"vars\": {\"install_path\": \"/opt/ops/{worker}\"},\n  \"workspace\": "
                "{\"isolated\": true}");
}

static gboolean check(const Session *session, const CaseProbe *probe, GError **error) {
    g_auto(Precheck) precheck = precheck_start(session->engine, FALSE);
    return session_precheck(session, session->jobs, &precheck, error) &&
           (!probe->cases ||
            suite_precheck(&precheck, probe->cases, probe->selected, TRUE, error)) &&
           session_present(session, &precheck, error);
}

static gboolean choose_settings(const Session *session, BisectConfig *settings, GError **error) {
    const Cli *cli = session->cli;
    *settings = session->config->bisect;
    settings->regression = session_regression(session);
    /* --regression asks for a relative search, whatever threshold the config has. */
    settings->threshold = flag_number(&cli->arguments, FLAG_THRESHOLD,
                                      cli_flag(cli, FLAG_REGRESSION) ? NAN : settings->threshold);
    const char *strategy = cli_flag(cli, FLAG_STRATEGY);
    if (strategy && !g_str_equal(strategy, settings->strategy.name)) {
        settings->strategy = (PluginUse){.name = strategy, .path = "--strategy"};
        if (!plugin_find(cli->host, KIND_BISECT, strategy, error))
            return FALSE;
    }
    return config_check_plugin(session->config, cli->host, KIND_BISECT, &settings->strategy, error);
}

static gboolean search(Session *session, BisectRequest *request, CaseProbe *probe, GError **error) {
    Cli *cli = session->cli;
    Engine *engine = session->engine;
    engine->quiet = !cli->screen->verbose;
    screen_say(cli->screen, SAY_HEADING, "Bisecting %.12s..%.12s with %s in %s", request->good,
               request->bad, request->settings.strategy.name, engine->workspace->root);
    g_auto(BisectResult) result = {0};
    if (session_acquire(session, TRUE, error) && (!probe->cases || case_probe_pin(probe, error))) {
        request->definition = probe->cases ? probe->definition : "";
        bisect_run(engine, session->store, request, &result, error);
    }
    case_probe_unpin(probe);
    checkout_release(engine, error);
    if (result.record) {
        view_bisect(session, request, &result);
        cli->status = result.finding->outcome == FORGE_FOUND ? 0 : EXIT_NO_CULPRIT;
        cli_set_document(cli, g_steal_pointer(&result.record));
    } else if (result.prober && result.prober->probes->len && result.prober->journal >= 0) {
        screen_say(cli->screen, SAY_INFO,
                   "The probes so far are kept: the same command resumes the search.");
    }
    return !*error;
}

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(Session) session = session_open(cli, TRUE, error);
    g_auto(CaseProbe) probe = {0};
    BisectRequest request = {.test = {.repeat = 1},
                             .first_parent = cli_flag(cli, FLAG_FIRST_PARENT) != NULL,
                             .jobs =
                                 (guint)MIN(flag_number(&cli->arguments, FLAG_JOBS, 1), MOST_JOBS),
                             .restart = cli_flag(cli, FLAG_RESTART) && !cli->resumed};
    if (!session || !check_jobs(session, request.jobs, error) ||
        !choose_tasks(session, &request, &probe, error))
        return FALSE;
    Workspace *workspace = session->engine->workspace;
    g_autofree char *bad = workspace_resolve(
        workspace, cli_flag(cli, FLAG_BAD) ? cli_flag(cli, FLAG_BAD) : "HEAD", error);
    if (!bad)
        return FALSE;
    request.bad = bad;
    workspace_aim(workspace, bad, 0);
    if (!choose_settings(session, &request.settings, error) || !session_need_store(session, error))
        return FALSE;
    g_autofree char *good = cli_flag(cli, FLAG_GOOD)
                                ? workspace_resolve(workspace, cli_flag(cli, FLAG_GOOD), error)
                                : chronicle_known_good(session, &request, error);
    g_autofree char *base =
        good ? graph_merge_base(workspace_git(workspace), good, bad, error) : NULL;
    if (!base)
        return FALSE;
    request.good = good;
    request.base = base;
    return check(session, &probe, error) &&
           (cli_flag(cli, FLAG_DRY_RUN) || search(session, &request, &probe, error));
}

const Command command_bisect = {
    .name = "bisect",
    .operands = "REPO",
    .summary = "Find the commits that broke or slowed a test",
    .examples = "bisect my_repo -g v1.0 -b HEAD -t acc --op softmax\n"
                "bisect my_repo -t perf\n"
                "bisect my_repo -g v1.0 -t perf --jobs 4 --daemon\n"
                "bisect my_repo -g v1.0 -t perf --op matmul --threshold 15\n"
                "bisect my_repo -g v1.0 --case add_fp16\n"
                "bisect my_repo -g v1.0 -t build",
    .flags = FLAGS(FLAG_GOOD, FLAG_BAD, FLAG_TYPE, FLAG_CASE, FLAG_REGRESSION, FLAG_THRESHOLD,
                   FLAG_STRATEGY, FLAG_FIRST_PARENT, FLAG_RESTART, FLAG_JOBS, FLAG_REPEAT,
                   FLAG_REPEAT_AGG, RUN_FLAGS),
    .run = run,
};
