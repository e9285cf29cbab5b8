#include "engine/job.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/artifacts.h"
#include "engine/lease.h"
#include "engine/ledger.h"
#include "engine/mirror.h"
#include "engine/source_env.h"
#include "engine/stamp.h"
#include "engine/step.h"
#include "host/files.h"

static const double SOURCE_ENV_SECONDS = 600;

typedef struct {
    Engine *engine;
    const Job *job;
    Report *report;
    Log *log;

    GHashTable *used; /* The variables of the steps so far. */
    cJSON *settings;
    /* Of a build: */
    Ledger *ledger;
    char *recipe;      /* A digest of the steps so far. NULL if no step has files to stamp. */
    GPtrArray *stamps; /* Those of the steps that have succeeded. */
    /* Of the current run: */
    Harvest *harvest;
    Measurement *results;
    GHashTable *authors; /* The name of each result to its Step. */
} Run;

/* With `lenient`, a variable that has no value yet stays as it is written. */
static Plan *plan(const Run *run, const Step *step, gboolean lenient, GHashTable *used,
                  GError **error) {
    Place *place = engine_place(run->engine, step, error);
    g_autoptr(GHashTable) missing = lenient ? string_map_new() : NULL;
    Resolver resolver;
    resolver_init(&resolver, run->engine, run->job->task, step, place);
    resolver.missing = missing;
    resolver.used = used;
    return place ? plan_step(&resolver, error) : NULL;
}

static void extend_recipe(Run *run, const Step *step, GHashTable *used) {
    const cJSON *parts[] = {step->node, run->job->task->env, run->engine->config->env};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_autofree char *text = parts[i] ? json_print(parts[i], FALSE) : g_strdup("");
        text_replace(&run->recipe, text_digest(run->recipe, text, NULL));
    }
    g_hash_table_remove(used, "timestamp");
    g_autoptr(GPtrArray) names = string_map_keys(used);
    EACH (char, name, names)
        text_replace(&run->recipe,
                     text_digest(run->recipe, name, g_hash_table_lookup(used, name), NULL));
}

static void record_step(const Run *run, const Step *step, const char *status,
                        const StepRun *outcome) {
    cJSON *entry = json_append_object(run->report->steps);
    json_set_text(entry, "name", step->name);
    json_set_text(entry, "status", status);
    if (!outcome)
        return;
    cJSON_AddNumberToObject(entry, "exit_code", outcome->exit_code);
    cJSON_AddNumberToObject(entry, "seconds", outcome->seconds);
    if (outcome->queued_seconds > 0)
        cJSON_AddNumberToObject(entry, "queued_seconds", outcome->queued_seconds);
    if (place_is_local(outcome->plan->place))
        return;
    g_autofree char *machine = place_last_machine(outcome->plan->place);
    json_set_text(entry, "ran_on", machine);
    if (!strings_contain(run->report->machines, machine))
        g_ptr_array_add(run->report->machines, g_steal_pointer(&machine));
    g_ptr_array_sort(run->report->machines, strings_compare);
}

/* Leaves *changes NULL, with a failure in the report, if the script fails. */
static gboolean source(Run *run, const Plan *step_plan, GPtrArray **changes, GError **error) {
    Resolver resolver;
    resolver_init(&resolver, run->engine, run->job->task, step_plan->step, step_plan->place);
    g_autofree char *script = plan_source_env(&resolver, error);
    if (!script)
        return FALSE;
    /* Cases share what a script sets, so it sees none of their own env, nor their TMPDIR. */
    g_autoptr(GPtrArray) env = strings_new();
    if (!plan_env(&resolver, run->engine->scene ? NULL : run->job->task, env, error))
        return FALSE;
    g_autofree char *given = g_strjoinv("\n", (char **)strings_view(env));
    g_autofree char *key = g_strdup_printf("%p %s\n%s", (void *)step_plan->place, script, given);
    if ((*changes = g_hash_table_lookup(run->engine->sourced, key)))
        return TRUE;
    engine_say(run->engine, SAY_INFO, "    Source: %s", script);
    log_line(run->log, "\n=== source_env ===\nScript: %s", script);
    g_auto(Execution) execution;
    execution_init(&execution, run->engine, run->log, "source_env", SOURCE_ENV_SECONDS);
    g_autoptr(GError) cause = NULL;
    if ((*changes = source_env_read(&execution, step_plan->place, script, env, &cause))) {
        g_hash_table_insert(run->engine->sourced, g_steal_pointer(&key), *changes);
        return TRUE;
    }
    if (error_code(cause) != ERROR_FAILED)
        return fail_with(error, &cause);
    text_replace(&run->report->failure, g_strdup(cause->message));
    text_replace(&run->report->tail, execution_tail(&execution));
    run->report->unprepared = TRUE;
    return TRUE;
}

/* Why a build step must run although its skip files exist, or NULL. */
static const char *skip_objection(const Run *run, const Step *step, const Stamp *stamp) {
    if (!stamp)
        return NULL;
    StampState state = stamp_state(stamp);
    if (state == STAMP_DIFFERS || state == STAMP_EQUIVALENT)
        return "its files are not from these sources, variables and step";
    if (state == STAMP_ABSENT && workspace_was_ever_moved(run->engine->workspace))
        return "its files may be from another commit";
    if (run->job->unvouched && !run->engine->config->isolated)
        return "something else may have been built there since";
    return ledger_demands(run->ledger, step) ? "something else was built since" : NULL;
}

static gboolean try_skip(Run *run, const Plan *step_plan, const Stamp *stamp, gboolean *skipped,
                         GError **error) {
    const Step *step = step_plan->step;
    if (!artifacts_allow_skip(step_plan, skipped, error))
        return FALSE;
    const char *objection = *skipped ? skip_objection(run, step, stamp) : NULL;
    if (objection)
        engine_say(run->engine, SAY_INFO, "    Not skipped: %s", objection);
    *skipped = *skipped && !objection;
    if (!*skipped)
        return TRUE;
    engine_say(run->engine, SAY_INFO, "    Skipped (artifacts exist)");
    log_line(run->log, "\n=== %s ===\nSkipped (artifacts exist)", step->name);
    record_step(run, step, "skipped", NULL);

    return TRUE;
}

static void conclude_step(Run *run, const Step *step, StepRun *outcome) {
    record_step(run, step,
                !outcome->failure      ? "passed"
                : step->ignore_failure ? "ignored"
                                       : "failed",
                outcome);
    if (outcome->failure && step->ignore_failure) {
        engine_say(run->engine, SAY_WARNING, "%s failed, which is ignored: %s", step->name,
                   outcome->failure);
    } else if (outcome->failure && !run->report->failure) {
        run->report->failure = run->job->task->steps->len > 1
                                   ? g_strdup_printf("step '%s': %s", step->name, outcome->failure)
                                   : g_strdup(outcome->failure);
        run->report->tail = g_steal_pointer(&outcome->tail);
        run->report->timed_out = outcome->timed_out;
        run->report->failed_step = step;
        run->report->wrong_exit = outcome->exit_code != step->exit_code;
    }
}

/* Where two steps give one name, the later has it, and the earlier becomes "<step>.<name>". */
static void add_results(Run *run, const Step *step, Measurement *results) {
    EACH (Series, series, results->series) {
        const Series *earlier = measurement_find(run->results, series->name);
        const Step *author = g_hash_table_lookup(run->authors, series->name);
        g_autofree char *name = earlier && author ? key_path(author->name, series->name) : NULL;
        if (name)
            measurement_set(run->results, name, earlier->value, earlier->unit, earlier->better);
        g_hash_table_insert(
            run->authors,
            measurement_set(run->results, series->name, series->value, series->unit, series->better)
                ->name,
            (Step *)step);
    }
    while (results->checks->child)
        cJSON_AddItemToArray(run->results->checks,
                             cJSON_DetachItemViaPointer(results->checks, results->checks->child));
    run->results->left_out += results->left_out;
}

/* `*stamp` may be NULL. It is taken if the step succeeds. */
static gboolean perform(Run *run, const Plan *step_plan, Stamp **stamp, GError **error) {
    const Step *step = step_plan->step;
    g_autoptr(Measurement) results = step_plan->extractor ? measurement_new() : NULL;
    g_auto(StepRun) outcome = {.engine = run->engine,
                               .task = run->job->task,
                               .plan = step_plan,
                               .settings = run->settings,
                               .log = run->log,
                               .harvest = run->harvest,
                               .artifacts = run->report->artifacts,
                               .results = results,
                               .up_to_date = *stamp ? stamp_state(*stamp) >= STAMP_EQUIVALENT
                                                    : step->commit_independent};
    if (run->job->task->source_env &&
        (!source(run, step_plan, &outcome.sourced, error) || !outcome.sourced))
        return run->report->unprepared;
    if (run->report->runs == 1)
        engine_say(run->engine, SAY_INFO, "    Command: %s\n    Directory: %s", step_plan->command,
                   step_plan->dir);
    if (!artifacts_declare(run->engine, step_plan, error) ||
        (*stamp && !stamp_void(*stamp, error)) || !step_run(&outcome, error))
        return FALSE;
    conclude_step(run, step, &outcome);
    if (results)
        add_results(run, step, results);
    if (!*stamp || outcome.failure)
        return TRUE;
    g_ptr_array_add(run->stamps, *stamp);
    return stamp_apply(g_steal_pointer(stamp), error);
}

static gboolean has_stamp(const Run *run, const Step *step) {
    return run->job->task->role == TASK_BUILD && !step->commit_independent &&
           (step->artifacts->len || step->skip_files->len);
}

static Stamp *open_stamp(const Run *run, const Plan *step_plan, GError **error) {
    const Task *task = run->job->task;
    Resolver resolver;
    resolver_init(&resolver, run->engine, task, step_plan->step, step_plan->place);
    g_autofree char *script = task->source_env ? plan_source_env(&resolver, error) : NULL;
    return script || !task->source_env
               ? stamp_open(run->engine, step_plan, run->recipe, script, error)
               : NULL;
}

static gboolean run_step(Run *run, const Step *step, GError **error) {
    gboolean included = job_includes(run->job, step);

    g_autoptr(GError) cause = NULL;
    g_autoptr(Plan) step_plan = plan(run, step, !included, run->used, &cause);
    if (run->recipe)
        extend_recipe(run, step, run->used);
    if (!included)
        return TRUE;
    cJSON_Delete(run->settings);
    run->settings = engine_settings(run->engine, run->used);
    if (!step_plan) {
        /* The pre-check passed, so what is wrong is a value that a step was to capture. */
        text_replace(&run->report->failure, g_strdup(cause->message));
        return error_code(cause) == ERROR_USAGE || fail_with(error, &cause);
    }
    g_autoptr(Stamp) stamp = has_stamp(run, step) ? open_stamp(run, step_plan, error) : NULL;
    gboolean skipped = FALSE;
    if ((has_stamp(run, step) && !stamp) || !try_skip(run, step_plan, stamp, &skipped, error) ||
        (!skipped && !perform(run, step_plan, &stamp, error)))
        return FALSE;
    if (run->ledger && run->report->failure)
        ledger_step_failed(run->ledger, step);
    else if (run->ledger)
        ledger_step_done(run->ledger, run->job->task, step, run->settings);
    return TRUE;
}

static gboolean watch_results(Run *run, GError **error) {
    EACH (Step, step, run->job->task->steps) {
        g_autoptr(Plan) early = step->extractor.name && job_includes(run->job, step)
                                    ? plan(run, step, TRUE, NULL, NULL)
                                    : NULL;
        if (early && !harvest_watch(run->harvest, early, error))
            return FALSE;
    }
    return TRUE;
}

static void settle_directions(const Task *task, Measurement *results) {
    gboolean directed = task_direction(task) != FORGE_NO_DIRECTION;
    EACH (Series, series, results->series)
        series->better = !directed        ? FORGE_NO_DIRECTION
                         : series->better ? series->better
                                          : FORGE_LOWER_IS_BETTER;
}

static gboolean run_once(Run *run, GError **error) {
    const Task *task = run->job->task;
    Report *report = run->report;
    g_autoptr(Harvest) harvest = run->harvest = harvest_new();
    g_autoptr(Measurement) results = run->results = measurement_new();
    g_autoptr(GHashTable) authors = run->authors = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) used = run->used = string_map_new();
    cJSON_Delete(report->steps);
    report->steps = cJSON_CreateArray();
    g_ptr_array_set_size(report->artifacts, 0);
    report->runs++;
    /* A clean-up that fails must not keep the next one from running. */
    gboolean goes_on = run->engine->scene && run->engine->scene->tearing_down;
    gboolean ran = watch_results(run, error);
    for (guint i = 0;
         ran && i < task->steps->len && (!report->failure || goes_on) && !report->unprepared; i++) {
        const Step *step = task->steps->pdata[i];
        if (task->steps->len > 1 && job_includes(run->job, step))
            engine_say(run->engine, SAY_INFO, "  Step %u/%u: %s", i + 1, task->steps->len,
                       step->name);
        ran = run_step(run, step, error);
    }
    if (!run->engine->scene)
        engine_settle(run->engine);
    settle_directions(task, results);
    if (task->role == TASK_TEST && task_has_result(task) && !results->series->len &&
        !report->failure)
        report->failure =
            g_strdup("there is no result: its step was skipped, or its failure ignored");
    g_autoptr(GError) cause = NULL;
    if (!measurement_add_run(report->measurement, results, run->job->repeat_aggregate, &cause) &&
        !report->failure)
        report->failure = g_strdup(cause->message);
    return ran;
}

static gboolean run_repeats(Run *run, GError **error) {
    const Job *job = run->job;
    while (run->report->runs < job->repeat && !run->report->failure) {
        if (job->repeat > 1) {
            engine_say(run->engine, SAY_INFO, "  Run %u/%u", run->report->runs + 1, job->repeat);
            log_line(run->log, "\nRun %u of %u", run->report->runs + 1, job->repeat);
        }
        if (!run_once(run, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean run_build(Run *run, GError **error) {
    g_autoptr(Ledger) ledger = run->ledger = ledger_open(run->engine, error);
    g_autoptr(GPtrArray) stamps = run->stamps =
        g_ptr_array_new_with_free_func((GDestroyNotify)stamp_free);
    EACH (Step, step, run->job->task->steps)
        if (has_stamp(run, step) && !run->recipe)
            run->recipe = g_strdup("");
    if (!ledger || (ledger_follows_in_place(ledger) && !artifacts_sweep(run->engine, error)) ||
        !ledger_begin(ledger, error) || !run_once(run, error))
        return FALSE;
    /* A later step may strip or sign the files of an earlier one. */
    EACH (Stamp, stamp, stamps)
        if (!run->report->failure && run->job->task->steps->len > 1 && !stamp_apply(stamp, error))
            return FALSE;
    /* Any other tree is built each time that it is used. */
    return ledger_save(ledger, error) &&
           (run->report->failure || run->job->only || run->engine->workspace->mode != TREE_USER ||
            mirror_note_build(run->engine, run->job->task, error));
}

static Report *run_logged(Engine *engine, const Job *job, Log *log, GError **error) {
    g_autoptr(Report) report = g_new(Report, 1);
    *report = (Report){.log = g_strdup(log->path),
                       .measurement = measurement_new(),
                       .artifacts = strings_new(),
                       .machines = strings_new(),
                       .started = files_clock()};
    Run run = {.engine = engine, .job = job, .report = report, .log = log};
    double start = host_clock();
    gboolean ran =
        job->task->role == TASK_BUILD ? run_build(&run, error) : run_repeats(&run, error);
    g_free(run.recipe);
    cJSON_Delete(run.settings);
    report->seconds = host_clock() - start;
    return ran && workspace_check_disks(engine->workspace, report->tail, error)
               ? g_steal_pointer(&report)
               : NULL;
}

static Report *run_whole(Engine *engine, const Job *job, Log *log, GError **error) {
    g_autoptr(GError) cause = NULL;
    for (int number = 1;; number++) {
        Report *report = run_logged(engine, job, log, &cause);
        if (report)
            return report;
        if (!engine_starts_over(engine, number, job->task->name, &cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
}

Report *job_run(Engine *engine, const Job *job, GError **error) {
    if (engine->scene)
        return run_logged(engine, job, engine->scene->log, error);
    g_autoptr(Shift) shift = NULL;
    if (!host_proceed(engine->host, error) ||
        !workspace_begin_shift(engine->workspace, &shift, error))
        return NULL;
    g_hash_table_remove_all(engine->sourced);
    EACH (Place, place, engine->places)
        place->synced = FALSE;
    if (job->run)
        return job->run(engine, job, error);
    /* A task at another commit, such as a deploy, may replace what is installed. */
    if (job->task->role == TASK_OTHER && engine->workspace->mode != TREE_USER &&
        !ledger_note_visit(engine, error))
        return NULL;
    g_autoptr(Lock) lease = NULL;
    if (job->task->role == TASK_TEST && !lease_take(engine, job->task, &lease, error))
        return NULL;
    g_autoptr(Log) log = log_open(engine, job->task->name, error);
    if (log && lease) {
        log_line(log, "Device: %s", engine->device);
        engine_say(engine, SAY_INFO, "  Device: %s", engine->device);
    }
    g_autoptr(Report) report = log ? run_whole(engine, job, log, error) : NULL;
    if (job->task->role == TASK_OTHER)
        workspace_forget_sources(engine->workspace);
    if (!report)
        return NULL;
    log_line(log, "\nResult: %s%s", report->failure ? "failed: " : "success",
             report->failure ? report->failure : "");
    return log_check(log, error) ? g_steal_pointer(&report) : NULL;
}
