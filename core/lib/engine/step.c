#include "engine/step.h"

#include "base/error.h"
#include "base/list.h"
#include "base/regex.h"
#include "base/text.h"
#include "engine/artifacts.h"
#include "engine/captures.h"
#include "engine/execution.h"
#include "engine/mirror.h"
#include "host/retry.h"

void step_run_clear(StepRun *run) {
    g_free(run->failure);
    g_free(run->tail);
}

/* Fails with `code` if one of the patterns matches either stream. */
static gboolean check_absent(const Step *step, const Execution *execution, const char *key,
                             GPtrArray *patterns, ErrorCode code, GError **error) {
    const Spool *spools[] = {&execution->out, &execution->err};
    EACH (char, pattern, patterns)
        for (size_t i = 0; i < G_N_ELEMENTS(spools); i++) {
            g_autofree char *text = NULL;
            if (!regex_first(pattern, "0", spools[i]->path, step_encoding(step), &text, error))
                return FALSE;
            if (text)
                return fail(error, code, "the command printed '%.200s', which matches %s", text,
                            key);
        }
    return TRUE;
}

static gboolean check_success_patterns(const Step *step, const Execution *execution,
                                       GError **error) {
    EACH (char, pattern, step->success_patterns) {
        g_autofree char *text = NULL;
        if (!regex_first(pattern, "0", execution->out.path, step_encoding(step), &text, error))
            return FALSE;
        if (!text)
            return fail(error, ERROR_FAILED,
                        "the command printed nothing that matches success_pattern '%s'", pattern);
    }
    return TRUE;
}

static gboolean read_result(StepRun *run, const Execution *execution, GError **error) {
    if (!run->plan->extractor)
        return TRUE;
    /* Its path may use what this very step has captured. */
    Resolver resolver;
    resolver_init(&resolver, run->engine, run->task, run->plan->step, run->plan->place);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Plan) again = run->plan->step->capture ? plan_step(&resolver, &cause) : NULL;
    if (cause)
        return fail(error, error_code(cause) == ERROR_USAGE ? ERROR_FAILED : error_code(cause),
                    "%s", cause->message);
    if (harvest_read(run->harvest, run->engine, again ? again : run->plan, execution->out.path,
                     run->results, &cause))
        return TRUE;
    g_autoptr(GString) message = g_string_new(cause->message);
    g_string_replace(message, execution->out.path, "standard output", 0);
    return fail(error, error_code(cause), "%s", message->str);
}

/* ERROR_FAILED says what is wrong with a step that did run. */
static gboolean judge(StepRun *run, const Execution *execution, GPtrArray *before, GError **error) {
    const Plan *plan = run->plan;
    const Step *step = plan->step;
    g_autofree char *failure = execution_failure(execution, step->exit_code, plan->dir);
    if (failure) {
        g_autoptr(GError) detail = NULL;
        gboolean explains =
            plan->extractor && plan->extractor->extractor.flags & FORGE_EXTRACTOR_AFTER_FAILURE &&
            execution->exit.how == FORGE_EXITED && !read_result(run, execution, &detail);
        return fail(error, ERROR_FAILED, "the command %s%s%s", failure, explains ? "; " : "",
                    explains ? detail->message : "");
    }
    if (!check_absent(step, execution, "failure_pattern", step->failure_patterns, ERROR_FAILED,
                      error) ||
        !check_success_patterns(step, execution, error))
        return FALSE;
    run->lacks_artifacts =
        !artifacts_check(plan, run->up_to_date ? NULL : before, run->task->role == TASK_BUILD,
                         run->artifacts, run->harvest, error);
    return !run->lacks_artifacts &&
           captures_take(run->engine, step, plan->place, run->settings, execution->out.path,
                         error) &&
           read_result(run, execution, error);
}

static gboolean execute(const StepRun *run, Execution *execution, GError **error) {
    const Plan *plan = run->plan;
    const Step *step = plan->step;
    gboolean both = step->failure_patterns->len || step->unavailable_patterns->len;
    if ((both && !execution_keep(execution, &execution->err, error)) ||
        ((both || step->success_patterns->len || step->capture || plan->extractor) &&
         !execution_keep(execution, &execution->out, error)))
        return FALSE;
    g_autoptr(GPtrArray) env = g_ptr_array_new();
    if (run->sourced)
        g_ptr_array_extend(env, run->sourced, NULL, NULL);
    g_ptr_array_extend(env, plan->env, NULL, NULL);
    log_line(run->log, "\n=== %s ===\nCommand: %s\nWorking directory: %s", step->name,
             plan->command, plan->dir);
    return execution_run_shell(execution, plan->place, plan->command, strings_view(env), plan->dir,
                               error) &&
           check_absent(step, execution, "unavailable_pattern", step->unavailable_patterns,
                        ERROR_BROKEN, error);
}

/* Sets *again if the attempt says nothing of the thing under test, and another might. */
static gboolean attempt(StepRun *run, GPtrArray *before, gboolean *again, GError **error) {
    const Step *step = run->plan->step;
    g_auto(Execution) execution;
    execution_init(&execution, run->engine, run->log, step->name, step->timeout);
    if (!harvest_mark(run->harvest, error) || !place_sync(run->plan->place, error))
        return FALSE;
    g_autoptr(GError) cause = NULL;
    gboolean ran = execute(run, &execution, &cause);
    engine_note_step(run->engine, run->plan->place);
    run->queued_seconds += execution.queued_seconds;
    if (!ran) {
        log_line(run->log, "Not finished: %s", cause->message);
        *again =
            error_code(cause) == ERROR_BROKEN && !run->log->failure && !run->plan->place->spoiled;
        return fail_with(error, &cause);
    }
    if (!judge(run, &execution, before, &cause) && error_code(cause) != ERROR_FAILED)
        return fail_with(error, &cause);
    text_replace(&run->failure, cause ? g_strdup(cause->message) : NULL);
    text_replace(&run->tail, cause ? execution_tail(&execution) : NULL);
    if (cause && !mirror_check_disk(run->plan->place, run->tail, error))
        return FALSE;
    run->timed_out = execution.timed_out;
    run->exit_code = execution.exit.how == FORGE_EXITED ? execution.exit.code : -1;
    run->seconds = execution.seconds;
    log_line(run->log, "--- end ---\nExit code: %d\nTimed out: %s\nDuration: %.3fs\nSuccess: %s%s",
             run->exit_code, run->timed_out ? "yes" : "no", run->seconds, cause ? "no: " : "yes",
             cause ? cause->message : "");
    return log_check(run->log, error);
}

static gboolean attempt_until_judged(StepRun *run, GPtrArray **before, GError **error) {
    const Step *step = run->plan->step;
    for (int number = 1;; number++) {
        g_autoptr(GError) cause = NULL;
        gboolean again = FALSE;
        if (attempt(run, *before, &again, &cause))
            return TRUE;
        if (!again)
            return fail_with(error, &cause);
        if (!retry_is_due(run->engine->host, number, step->name, &cause))
            return error_code(cause) == ERROR_BROKEN
                       ? fail(error, ERROR_BROKEN, "%s\n  Log: %s", cause->message, run->log->path)
                       : fail_with(error, &cause);
        if (!harvest_discard(run->harvest, error) ||
            !artifacts_discard(run->engine, run->plan, before, error))
            return FALSE;
    }
}

/* An incremental build writes nothing after a change that it ignores, and neither does one that has
 * failed in silence. Only the first kind makes an artifact anew once that looks older than its
 * sources. */
static gboolean backdate(StepRun *run, GPtrArray *files, GError **error) {
    EACH (PlaceFile, file, files) {
        engine_say(run->engine, SAY_INFO,
                   "    It left %s as it was; dating that back, so that it is made again",
                   file->path);
        log_line(run->log, "Dating back: %s", file->path);
        g_auto(Execution) execution;
        execution_init(&execution, run->engine, run->log, NULL, run->plan->step->timeout);
        if (!execution_run(&execution, run->plan->place,
                           ARGS("touch", "-c", "-m", "-t", "200101010000", file->path), ARGS(NULL),
                           run->plan->dir, error) ||
            !artifacts_restate(run->plan, file, error))
            return FALSE;
    }
    return TRUE;
}

gboolean step_run(StepRun *run, GError **error) {
    captures_forget(run->engine, run->plan->step);
    /* A second attempt may find the work of the first up to date. */
    g_autoptr(GPtrArray) before = artifacts_list(run->plan, error);
    guint found = run->artifacts->len;
    if (!before || !attempt_until_judged(run, &before, error))
        return FALSE;
    if (!run->lacks_artifacts || run->up_to_date || run->task->role != TASK_BUILD)
        return TRUE;
    g_autoptr(GPtrArray) unwritten = artifacts_unwritten(run->plan, before, error);
    if (!unwritten || !unwritten->len)
        return unwritten != NULL;
    g_ptr_array_set_size(run->artifacts, (gint)found);
    return backdate(run, unwritten, error) && attempt_until_judged(run, &before, error);
}
