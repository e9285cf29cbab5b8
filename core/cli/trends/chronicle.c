#include "chronicle.h"

#include "base/error.h"
#include "base/list.h"
#include "history/good.h"

#include <math.h>

/* In commits with runs. A pass is looked for further back than a change of level. */
enum { USUAL_LIMIT = 200, LAST_PASS_LIMIT = 1000 };

RunQuery chronicle_query(const Session *session, const char *tip) {
    const Cli *cli = session->cli;
    return (RunQuery){.store = session->store,
                      .git = workspace_git(session->engine->workspace),
                      .tip = tip,
                      .repo = session->config->name,
                      .kind = "test",
                      .limit = (guint)flag_number(&cli->arguments, FLAG_LIMIT, USUAL_LIMIT),
                      .by_commit = !cli_flag(cli, FLAG_LIMIT)};
}

/* Without --limit each test has a share of its own, so that a frequent one hides no nightly one. */
static GPtrArray *choose_types(const Session *session) {
    const char *type = cli_flag(session->cli, FLAG_TYPE);
    const Task *test = type ? config_test(session->config, type, NULL) : NULL;
    GPtrArray *types = g_ptr_array_new();
    if (type)
        g_ptr_array_add(types, (char *)(test ? test->type : type));
    else if (!cli_flag(session->cli, FLAG_LIMIT) && session->engine->workspace->is_git)
        EACH (Task, task, session->config->tasks)
            if (task->role == TASK_TEST)
                g_ptr_array_add(types, (char *)task->type);
    return types;
}

Timeline *chronicle_read(Session *session, GError **error) {
    const Cli *cli = session->cli;
    const Workspace *workspace = session->engine->workspace;
    if (!session_need_store(session, error) || !problems_check(session->config->problems, error))
        return NULL;
    const char *revision = cli_operand(cli, 1), *type = cli_flag(cli, FLAG_TYPE);
    g_autofree char *tip = NULL;
    if ((workspace->is_git || revision) &&
        !(tip = workspace_resolve(workspace, revision ? revision : "HEAD", error)))
        return NULL;
    g_autoptr(GPtrArray) types = choose_types(session);
    RunQuery query = chronicle_query(session, tip);
    query.types = types->len ? types : NULL;
    query.op = cli_flag(cli, FLAG_OP);
    g_autoptr(Timeline) timeline =
        timeline_read(&query, session->config, session_regression(session), error);
    /* A type that the config no longer has is a mistake only if nothing is stored under it. */
    return timeline &&
                   (!type || timeline->records->len || config_test(session->config, type, error))
               ? g_steal_pointer(&timeline)
               : NULL;
}

static void add_flag(GPtrArray *words, Flag flag, char *value) {
    g_ptr_array_add(words, g_strconcat("--", flag_info[flag].name, NULL));
    g_ptr_array_add(words, value);
}

static void add_range(GPtrArray *words, const char *good, const char *bad) {
    add_flag(words, FLAG_GOOD, g_strndup(good, SHORT_ID));
    add_flag(words, FLAG_BAD, g_strndup(bad, SHORT_ID));
}

/* Completes `words` with the --op and the variables of a stored run. */
static char *command_like(const Session *session, const char *verb, GPtrArray *words,
                          const char *op, const cJSON *variables) {
    if (op)
        add_flag(words, FLAG_OP, g_strdup(op));
    const cJSON *variable = NULL;
    cJSON_ArrayForEach (variable, variables) {
        const char *name = variable->string, *value = variable->valuestring;
        if (name && value &&
            !record_variable_is(name, value, json_text(session->config->vars, name, NULL)))
            add_flag(words, FLAG_ARG, g_strconcat(name, "=", value, NULL));
    }
    return session_command(session, verb, strings_view(words));
}

char *chronicle_bisect_command(const Session *session, const Trend *trend,
                               const LevelShift *shift) {
    const Task *test = config_test(session->config, trend->track->type, NULL);
    const char *good = trend_point(trend, shift->good)->commit->id;
    if (shift->verdict != VERDICT_REGRESSED || !test || !task_is_measured(test) || !*good)
        return NULL;
    g_autoptr(GPtrArray) words = strings_new();
    add_range(words, good, trend_point(trend, shift->bad)->commit->id);
    add_flag(words, FLAG_TYPE, g_strdup(test->type));
    /* A search looks only for changes of the size to report, so that must be well below this one.
     */
    const BisectConfig *settings = &session->config->bisect;
    double half = fabs(shift->percent) / 2;
    if (half < settings->regression || !isnan(settings->threshold))
        add_flag(words, FLAG_REGRESSION, g_strdup_printf("%.2g", MIN(half, settings->regression)));
    /* With the run's own --op: a result's name may be no value that the steps accept. */
    return command_like(session, "bisect", words, trend->selector, trend->track->variables);
}

char *chronicle_next_step(const Session *session, const Streak *streak, Flag flag,
                          const char *test) {
    const cJSON *run = streak->newest;
    g_autoptr(GPtrArray) words = strings_new();
    if (streak->good)
        add_range(words, streak->good, streak->since);
    else if (*streak->until)
        add_flag(words, FLAG_COMMIT, g_strndup(streak->until, SHORT_ID));
    add_flag(words, flag, g_strdup(test));
    return command_like(session, streak->good ? "bisect" : json_text(run, "kind", "test"), words,
                        json_text(run, "op", NULL), json_get(run, "variables"));
}

static gboolean find_good(const Session *session, const BisectRequest *request, KnownGood *good,
                          GError **error) {
    RunQuery query = chronicle_query(session, request->bad);
    const Task *test = request->test.task;
    if (!test || request->case_id || !task_is_measured(test))
        query.limit = LAST_PASS_LIMIT;
    g_auto(Likeness) likeness = {0};
    if (!test)
        return known_good_passing(&query, good, error);
    if (request->case_id) {
        query.kind = "suite";
        return known_good_case(&query, request->case_id, good, error);
    }
    if (!engine_likeness(session->engine, test, &likeness, error))
        return FALSE;
    g_autoptr(GPtrArray) types = g_ptr_array_new();
    g_ptr_array_add(types, (char *)test->type);
    query.types = types;
    query.op = likeness.op;
    query.likeness = &likeness;
    return task_is_measured(test)
               ? known_good_measured(&query, session->config, &request->settings, good, error)
               : known_good_passing(&query, good, error);
}

char *chronicle_known_good(const Session *session, const BisectRequest *request, GError **error) {
    g_auto(KnownGood) good = {0};
    if (!problems_check(session->config->problems, error) ||
        !find_good(session, request, &good, error))
        return NULL;
    if (good.commit)
        screen_say(session->cli->screen, SAY_INFO, "From the history, the good commit is %.12s: %s",
                   good.commit, good.reason);
    else
        error_set(error, ERROR_USAGE,
                  "--good is missing, and no ancestor of %.12s has a stored run like this one that "
                  "passed: name a commit that is known to be good%s",
                  request->bad,
                  git_is_shallow(workspace_git(session->engine->workspace)) ? ". " SHALLOW_ADVICE
                                                                            : "");
    return g_steal_pointer(&good.commit);
}
