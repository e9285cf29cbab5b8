#include "pipeline.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "engine/checkout.h"
#include "engine/ledger.h"
#include "engine/mirror.h"
#include "host/trace.h"
#include "suite/suite.h"
#include "testing.h"

enum { MOST_ARTIFACTS_SHOWN = 10 };

typedef struct {
    Session *session;
    cJSON *documents;
    char *commit; /* NULL for the user's own tree. */
    Testing testing;
    Precheck precheck;
    Suites suites;
    gboolean built, build_failed;
} Pipeline;

Session *pipeline_open(Cli *cli, GError **error) {
    return session_open(cli, cli_flag(cli, FLAG_COMMIT) != NULL, error);
}

static const Job *job_at(const Session *session, guint index) {
    return &g_array_index(session->jobs, Job, index);
}

/* Whether the task judges what the build made. */
static gboolean needs_build(const Task *task) {
    return task->role == TASK_TEST || task->role == TASK_SUITE;
}

static void describe_report(const Report *report, cJSON *document) {
    json_set(document, "success", cJSON_CreateBool(!report->failure));
    cJSON_AddNumberToObject(document, "seconds", report->seconds);
    json_set(document, "steps", cJSON_Duplicate(report->steps, TRUE));
    json_set(document, "artifacts", json_from_strings(report->artifacts));
    json_set_text(document, "log", report->log);
    g_autofree char *failure = report->failure ? mask_text(report->failure) : NULL;
    if (failure)
        json_set_text(document, "error", failure);
}

static void print_success(Screen *screen, const Task *task, const Report *report) {
    for (guint i = 0; i < MIN(report->artifacts->len, MOST_ARTIFACTS_SHOWN); i++)
        screen_say(screen, SAY_INFO, "  Artifact: %s", (const char *)report->artifacts->pdata[i]);
    if (report->artifacts->len > MOST_ARTIFACTS_SHOWN)
        screen_say(screen, SAY_INFO, "  and %u more",
                   report->artifacts->len - MOST_ARTIFACTS_SHOWN);
    g_autofree char *time = text_from_seconds(report->seconds);
    screen_say(screen, SAY_GOOD, "%s %s in %s", task->name,
               task->role == TASK_TEST ? "passed" : "succeeded", time);
}

static gboolean run_job(Pipeline *pipeline, const Job *job, GError **error) {
    Session *session = pipeline->session;
    Workspace *workspace = session->engine->workspace;
    Screen *screen = session->cli->screen;
    const Task *task = job->task;
    /* What the tree held before the test, not after. */
    if (task->role != TASK_OTHER && !workspace_sources(workspace, error))
        return FALSE;
    screen_say(screen, SAY_HEADING, "%s: %s", session->config->name, task->name);
    g_autoptr(Report) report = job_run(session->engine, job, error);
    if (!report)
        return FALSE;
    const Sources *sources = workspace->sources;
    cJSON *document = task->role == TASK_TEST
                          ? record_new("test", session->config->name, task->type, sources->commit)
                          : cJSON_CreateObject();
    cJSON_AddItemToArray(pipeline->documents, document);
    json_set_text(document, "repo", session->config->name);
    json_set_text(document, "task", task->name);
    if (sources) {
        json_set_text(document, "commit", sources->commit);
        cJSON_AddBoolToObject(document, "dirty", sources->dirty);
    }
    trace_stamp(session->cli->host, document);
    describe_report(report, document);
    if (task->role == TASK_TEST || task_has_result(task)) {
        measurement_to_json(report->measurement, document);
        measurement_directions_to_json(report->measurement, document);
        view_results(screen, report->measurement);
    }
    if (!report->failure)
        print_success(screen, task, report);
    if (task->role == TASK_BUILD) {
        pipeline->built = TRUE;
        pipeline->build_failed = report->failure != NULL;
    }
    if (task->role == TASK_TEST && !report->unprepared &&
        !testing_conclude(&pipeline->testing, job, report, document, error))
        return FALSE;
    return !report->failure || checkout_fail(session->engine, task, report, "", error);
}

/* Those whose steps a test or a suite runs. */
static GPtrArray *tasks_of(const Pipeline *pipeline, const Task *task) {
    GPtrArray *tasks = g_ptr_array_new();
    g_ptr_array_add(tasks, (Task *)task);
    const GPtrArray *cases = g_hash_table_lookup(pipeline->suites.selections, task);
    if (cases)
        EACH (Case, item, cases) {
            Task *parts[] = {item->definition->setup, item->definition->body};
            for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
                if (parts[i])
                    g_ptr_array_add(tasks, parts[i]);
        }
    return tasks;
}

/* A test must not measure what forge built of another commit. */
static gboolean rebuild_if_stale(Pipeline *pipeline, const Task *task, GError **error) {
    Session *session = pipeline->session;
    const Task *build = config_task(session->config, "build", NULL);
    if (!build)
        return TRUE;
    g_autofree char *reason = NULL;
    if (!ledger_needs_build(session->engine, build, &reason, error))
        return FALSE;
    if (!reason && !pipeline->built) {
        g_autoptr(GPtrArray) tasks = tasks_of(pipeline, task);
        if (!mirror_needs_build(session->engine, build, tasks, &reason, error))
            return FALSE;
    }
    if (!reason)
        return TRUE;
    screen_say(session->cli->screen, SAY_INFO, "Rebuilding first: %s", reason);
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(Job));
    Job job = job_for(build);
    g_array_append_val(jobs, job);
    return session_check(session, jobs, error) && run_job(pipeline, &job, error);
}

static gboolean run_next(Pipeline *pipeline, const Job *job, GError **error) {
    const Task *task = job->task;
    if (needs_build(task) && pipeline->build_failed)
        return fail(error, ERROR_FAILED, "%s was not run: it would test an older build",
                    task->name);
    if (needs_build(task) && !rebuild_if_stale(pipeline, task, error))
        return FALSE;
    return task->role == TASK_SUITE
               ? suite_run(pipeline->session, &pipeline->suites, task, pipeline->documents, error)
               : run_job(pipeline, job, error);
}

static gboolean run_all(Pipeline *pipeline, GError **error) {
    Session *session = pipeline->session;
    g_autoptr(GPtrArray) failed = g_ptr_array_new();
    for (guint i = 0; i < session->jobs->len; i++) {
        g_autoptr(GError) cause = NULL;
        if (run_next(pipeline, job_at(session, i), &cause))
            continue;
        if (error_code(cause) != ERROR_FAILED || !cli_flag(session->cli, FLAG_KEEP_GOING))
            return fail_with(error, &cause);
        screen_error(session->cli->screen, cause->message);
        g_ptr_array_add(failed, job_at(session, i)->task->name);
    }
    g_autofree char *list = text_list(failed, failed->len);
    return !failed->len || fail(error, ERROR_FAILED, "%u of %u tasks failed: %s", failed->len,
                                session->jobs->len, list);
}

/* Another commit has to be built before it is tested. */
static void put_build_first(Session *session) {
    const Task *build = config_task(session->config, "build", NULL);
    guint i = 0;
    while (i < session->jobs->len && job_at(session, i)->task->role == TASK_OTHER)
        i++;
    if (build && i < session->jobs->len && needs_build(job_at(session, i)->task)) {
        Job job = job_for(build);
        g_array_insert_val(session->jobs, i, job);
    }
}

static gboolean has_role(const Session *session, TaskRole role) {
    for (guint i = 0; i < session->jobs->len; i++)
        if (job_at(session, i)->task->role == role)
            return TRUE;
    return FALSE;
}

static gboolean prepare_suites(Pipeline *pipeline, gboolean from_checkout, GError **error) {
    Session *session = pipeline->session;
    if (!has_role(session, TASK_SUITE))
        return TRUE;
    if (!(pipeline->suites.cases = suite_load(session->engine, from_checkout, error)) ||
        !cases_report(pipeline->suites.cases, session->config, error))
        return FALSE;
    for (guint i = 0; i < session->jobs->len; i++) {
        const Task *task = job_at(session, i)->task;
        if (task->role != TASK_SUITE)
            continue;
        GPtrArray *selected = suite_select(session, pipeline->suites.cases, task, error);
        if (!selected)
            return FALSE;
        g_hash_table_replace(pipeline->suites.selections, (Task *)task, selected);
        if (!suite_precheck(&pipeline->precheck, pipeline->suites.cases, selected,
                            cli_flag(session->cli, FLAG_DRY_RUN) != NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean prepare(Pipeline *pipeline, GError **error) {
    Session *session = pipeline->session;
    Workspace *workspace = session->engine->workspace;
    const char *revision = cli_flag(session->cli, FLAG_COMMIT);
    if (workspace->mode == TREE_IN_PLACE && cli_flag(session->cli, FLAG_OWN_SUITES))
        return fail(error, ERROR_USAGE,
                    "--own-suites cannot work in place, where your suite files move too");
    if (revision) {
        if (!(pipeline->commit = workspace_resolve(workspace, revision, error)))
            return FALSE;
        workspace_aim(workspace, pipeline->commit, 0);
        put_build_first(session);
    }
    /* Another commit's suite files can be read only once it is checked out. */
    gboolean files_are_here = !revision || cli_flag(session->cli, FLAG_DRY_RUN);
    return (!(has_role(session, TASK_TEST) || has_role(session, TASK_SUITE)) ||
            session_need_store(session, error)) &&
           session_precheck(session, session->jobs, &pipeline->precheck, error) &&
           (!files_are_here || prepare_suites(pipeline, TRUE, error)) &&
           session_present(session, &pipeline->precheck, error) &&
           testing_prepare(&pipeline->testing, session, error);
}

static gboolean go_to_commit(Pipeline *pipeline, GError **error) {
    Engine *engine = pipeline->session->engine;
    screen_say(pipeline->session->cli->screen, SAY_INFO, "Checking out %.12s in %s",
               pipeline->commit, engine->workspace->root);
    return checkout_move(engine, pipeline->commit, 0, error) &&
           prepare_suites(pipeline, cli_flag(pipeline->session->cli, FLAG_OWN_SUITES) != NULL,
                          error);
}

static gboolean write_junit(const Pipeline *pipeline, const char *trouble, GError **error) {
    const Session *session = pipeline->session;
    const char *path = cli_flag(session->cli, FLAG_JUNIT);
    return !path ||
           junit_write(&pipeline->suites.junit, path, session->config->name, trouble, error);
}

static void execute(Pipeline *pipeline, GError **error) {
    Session *session = pipeline->session;
    gboolean measures = has_role(session, TASK_BUILD) || has_role(session, TASK_TEST) ||
                        has_role(session, TASK_SUITE);
    if (session_acquire(session, measures, error) &&
        (!pipeline->commit || go_to_commit(pipeline, error)))
        run_all(pipeline, error);
    checkout_release(session->engine, error);
}

gboolean pipeline_run(Session *session, cJSON *documents, GError **error) {
    g_autoptr(GHashTable) selections =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    Pipeline pipeline = {.session = session,
                         .documents = documents,
                         .precheck = precheck_start(session->engine, FALSE),
                         .suites = {.selections = selections}};
    if (cli_flag(session->cli, FLAG_DRY_RUN)) {
        prepare(&pipeline, error);
    } else if (write_junit(&pipeline, "the run did not finish",
                           error)) { /* An older file must not outlive a crash. */
        if (prepare(&pipeline, error))
            execute(&pipeline, error);
        write_junit(&pipeline, *error ? (*error)->message : NULL, *error ? NULL : error);
    }
    junit_clear(&pipeline.suites.junit);
    testing_clear(&pipeline.testing);
    precheck_clear(&pipeline.precheck);
    g_clear_pointer(&pipeline.suites.cases, cases_free);
    g_free(pipeline.commit);
    return !*error;
}

/* Scripts read the same fields when the test was never reached. */
static cJSON *unreached_test(const Session *session, const Task *test, const cJSON *build) {
    gboolean is_suite = test->role == TASK_SUITE;
    cJSON *record = record_new(is_suite ? "suite" : "test", session->config->name,
                               is_suite ? "suite" : test->type, json_text(build, "commit", ""));
    trace_stamp(session->cli->host, record);
    cJSON_AddBoolToObject(record, "dirty", json_is_true(build, "dirty"));
    if (is_suite) {
        suite_abandon(session->cli->host, record,
                      json_is_true(build, "success") ? "the cases could not run"
                                                     : "the build failed");
    } else {
        g_autoptr(Measurement) nothing = measurement_new();
        measurement_to_json(nothing, record);
    }
    return record;
}

gboolean pipeline_run_single(Session *session, GError **error) {
    const Task *task = job_at(session, session->jobs->len - 1)->task;
    g_autoptr(cJSON) documents = cJSON_CreateArray();
    gboolean succeeded = pipeline_run(session, documents, error);
    if (!documents->child)
        return succeeded;
    cJSON *last = documents->child->prev;
    gboolean reached = g_str_equal(json_text(last, "task", ""), task->name);
    cJSON *document =
        reached ? cJSON_DetachItemViaPointer(documents, last) : unreached_test(session, task, last);
    if (documents->child)
        json_set(document, "build", cJSON_DetachItemViaPointer(documents, documents->child->prev));
    cli_set_document(session->cli, document);
    return succeeded;
}
