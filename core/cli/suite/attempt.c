#include "attempt.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/lease.h"
#include "expect.h"
#include "keepsakes.h"
#include "sandbox.h"

#include <unistd.h>

char *attempt_sandboxes(const Workspace *workspace, GError **error) {
    g_autofree char *folder = workspace_note(workspace, SANDBOXES_NOTE);
    return file_remove_tree(folder, error) && file_make_folder(folder, error)
               ? g_steal_pointer(&folder)
               : NULL;
}

gboolean bench_open(Bench *bench, const Session *session, Engine *engine, const char *name,
                    GError **error) {
    *bench = (Bench){.session = session,
                     .engine = engine,
                     .log = log_open(engine, name, error),
                     .transcript = {-1, -1}};
    if (bench->log) {
        bench->captured = string_map_new();
        string_map_add(bench->captured, session->engine->captured);
        string_map_add(bench->captured, engine->captured);
        string_map_add(engine->captured, bench->captured);
    }
    return bench->log && (bench->transcript[0] = log_scratch(bench->log, error)) >= 0 &&
           (bench->transcript[1] = log_scratch(bench->log, error)) >= 0;
}

void bench_close(Bench *bench) {
    if (!bench->log)
        return;
    fd_clear(&bench->transcript[0]);
    fd_clear(&bench->transcript[1]);
    g_clear_pointer(&bench->log, log_free);
    g_hash_table_unref(bench->captured);
}

void attempt_clear(Attempt *attempt) {
    g_clear_pointer(&attempt->report, report_free);
    g_clear_pointer(&attempt->failed_expect, g_free);
    g_clear_pointer(&attempt->folder, g_free);
}

GPtrArray *attempt_fixtures(Engine *engine, const Case *item, GError **error) {
    const Definition *definition = item->definition;
    g_autoptr(GPtrArray) fixtures = fixtures_new();
    if (!definition->fixtures->len)
        return g_steal_pointer(&fixtures);
    g_autoptr(GHashTable) variables = case_variables(item, "");
    const Scene *outer = engine->scene;
    engine->scene = &(Scene){.variables = variables};
    Resolver resolver;
    resolver_init(&resolver, engine, definition->body, case_last_step(item), NULL);
    /* Fixtures belong to the suite file's tree, whichever commit is tested. */
    if (definition->foreign)
        resolver.scope.relocate = NULL;
    gboolean found = TRUE;
    EACH (char, written, definition->fixtures) {
        g_autofree char *pattern =
            found ? resolve_text(&resolver, "fixtures", written, EXPAND_GLOB, error) : NULL;
        found = pattern && fixtures_add(fixtures, definition->folder, pattern, error);
    }
    engine->scene = outer;
    return found ? g_steal_pointer(&fixtures) : NULL;
}

/* Only the first failure of an attempt is kept. `part` is NULL for the case's own steps. */
static gboolean run_part(Bench *bench, const Task *task, const char *part, Attempt *attempt,
                         GError **error) {
    if (part && !task)
        return TRUE;
    if (part)
        log_line(bench->log, "\n%s:", part);
    g_autoptr(Report) report =
        job_run(bench->engine,
                &(Job){.task = task, .repeat = 1, .repeat_aggregate = AGGREGATE_LAST}, error);
    if (report && report->failure && attempt->report && attempt->failed_expect)
        text_replace(&attempt->report->failure,
                     g_strdup_printf("%s; then the teardown failed too: %s",
                                     attempt->report->failure, report->failure));
    if (!report || (attempt->report && attempt->failed_expect) || (part && !report->failure))
        return report != NULL;
    g_autofree char *expectation =
        report->failure && !report->unprepared ? report_expectation(report) : NULL;
    if (expectation)
        attempt->failed_expect = g_strconcat(part ? part : "", part ? ": " : "", expectation, NULL);
    report->aside = part != NULL;
    g_clear_pointer(&attempt->report, report_free);
    attempt->report = g_steal_pointer(&report);
    return TRUE;
}

static gboolean judge(Bench *bench, const Case *item, Attempt *attempt, GError **error) {
    Resolver resolver;
    Place *place = engine_place(bench->engine, case_last_step(item), error);
    resolver_init(&resolver, bench->engine, item->definition->body, case_last_step(item), place);
    g_autoptr(GError) cause = NULL;
    if (!place || !expect_judge(item->definition->expect, &resolver, attempt->report->measurement,
                                &attempt->failed_expect, &cause)) {
        if (!cause || error_code(cause) != ERROR_USAGE)
            return cause && fail_with(error, &cause);
        attempt->failed_expect = g_strdup(cause->message);
    }
    if (attempt->failed_expect)
        attempt->report->failure = g_strconcat("expected ", attempt->failed_expect, NULL);
    return TRUE;
}

static gboolean perform(Bench *bench, const Case *item, Scene *scene, Attempt *attempt,
                        GError **error) {
    const Definition *definition = item->definition;
    if (!run_part(bench, definition->setup, "setup", attempt, error) || attempt->report)
        return !*error;
    if (expect_needs_output(definition->expect)) {
        scene->transcript = bench->transcript;
        if (ftruncate(bench->transcript[0], 0) != 0 || ftruncate(bench->transcript[1], 0) != 0)
            return fail_errno(error, "cannot write beside %s", bench->log->path);
    }
    return run_part(bench, definition->body, NULL, attempt, error) &&
           (attempt->report->failure || judge(bench, item, attempt, error));
}

static gboolean capture(Bench *bench, const Case *item, Attempt *attempt, GError **error) {
    if (!bench->archive || !attempt->failed_expect || attempt->folder)
        return TRUE;
    g_autofree char *sandbox = g_strdup(bench->engine->scene->sandbox);
    Resolver resolver;
    resolver_init(&resolver, bench->engine, item->definition->body, case_last_step(item), NULL);
    /* A case could have put a link where its sandbox was. */
    g_autoptr(GPtrArray) patterns =
        g_file_test(sandbox, G_FILE_TEST_IS_SYMLINK) ? strings_new() : archive_patterns(&resolver);
    if (!keepsakes_fetch(bench->engine, item->definition->body, case_last_step(item), &sandbox,
                         patterns, 0, error))
        return FALSE;
    attempt->folder = archive_capture(bench->archive, item->id, sandbox, patterns, 0, error);
    return attempt->folder != NULL;
}

/* Captures come before the teardown, which may well delete them. */
static gboolean run_in_scene(Bench *bench, const Case *item, Scene *scene, Attempt *attempt,
                             GError **error) {
    gboolean ran =
        perform(bench, item, scene, attempt, error) && capture(bench, item, attempt, error);
    /* A place that lost what the case left running takes no command until it has settled. */
    EACH (Place, place, bench->engine->places)
        if (place->spoiled)
            engine_settle(bench->engine);
    scene->transcript = NULL;
    scene->tearing_down = TRUE;
    ran &= run_part(bench, item->definition->teardown, "teardown", attempt, ran ? error : NULL);
    engine_settle(bench->engine);
    return ran && capture(bench, item, attempt, error);
}

static gboolean describe(Bench *bench, const Case *item, Failure *failure, const Attempt *attempt,
                         GError **error) {
    const Report *report = attempt->report;
    g_autofree char *detail = report_detail(report);
    g_autofree char *reproduce = session_reproduce(
        bench->session, "suite", ARGS("--case", item->id), bench->engine->workspace->sources);
    failure->failed_expect = attempt->failed_expect;
    failure->detail = detail;
    failure->reproduce = reproduce;
    return archive_describe(bench->archive, attempt->folder, failure, error);
}

static gboolean try_once(Bench *bench, const Case *item, guint number, Attempt *attempt,
                         GError **error) {
    Engine *engine = bench->engine;
    g_autoptr(GPtrArray) fixtures =
        bench->fixtures ? g_ptr_array_ref(bench->fixtures) : attempt_fixtures(engine, item, error);
    g_autoptr(Lock) lease = NULL;
    if (!fixtures || !lease_take(engine, item->definition->body, &lease, error))
        return FALSE;
    double start = host_clock();
    g_auto(Sandbox) sandbox = {0};
    if (!sandbox_open(&sandbox, engine, bench->sandboxes, item->definition, fixtures, error))
        return FALSE;
    g_autoptr(GHashTable) variables = case_variables(item, sandbox.path);
    Scene scene = {
        .sandbox = sandbox.path, .tmp = sandbox.tmp, .variables = variables, .log = bench->log};
    Failure failure = {.id = item->id,
                       .attempt = number,
                       .fixtures = fixtures,
                       .log = bench->log->fd,
                       .log_start = lseek(bench->log->fd, 0, SEEK_CUR)};
    log_line(bench->log, "\nCase: %s, attempt %u, correlation id %s", item->id, number,
             engine->host->correlation_id);
    if (lease)
        log_line(bench->log, "Device: %s", engine->device);
    engine->scene = &scene;
    gboolean ran = run_in_scene(bench, item, &scene, attempt, error);
    engine->scene = NULL;
    g_hash_table_remove_all(engine->captured);
    string_map_add(engine->captured, bench->captured);
    attempt->seconds = host_clock() - start;
    if (ran)
        sandbox_clear_mirrors(&sandbox);
    if (ran && attempt->report->failure)
        log_line(bench->log, "Case failed: %s", attempt->report->failure);
    return ran && log_check(bench->log, error) &&
           (!attempt->folder || describe(bench, item, &failure, attempt, error));
}

gboolean attempt_run(Bench *bench, const Case *item, guint number, Attempt *attempt,
                     GError **error) {
    g_autoptr(GError) cause = NULL;
    for (int tries = 1; !try_once(bench, item, number, attempt, &cause); tries++) {
        if (!engine_starts_over(bench->engine, tries, item->id, &cause))
            return fail_with(error, &cause);
        attempt_clear(attempt);
    }
    return TRUE;
}
