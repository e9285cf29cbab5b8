#include "executor.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"

#include <math.h>

static const double LONGEST_PAUSE_SECONDS = 60;
static const gint64 PROGRESS_MICROSECONDS = 100 * G_TIME_SPAN_MILLISECOND;

typedef struct {
    const Session *session;
    GArray *outcomes;
    GMutex lock; /* Guards the rest. */
    GCond ended;
    guint next, done, failed, working;
    const char *latest;
    GError *error;
} Queue;

typedef struct {
    Queue *queue;
    Engine *engine;
    Bench bench;
    GThread *thread;
} Worker;

/* Doubles with each retry. The jitter keeps cases that failed together from returning together. */
static double pause_after(const Policy *policy, guint attempts) {
    return fmin(ldexp(policy->retry_delay, (int)MIN(attempts - 1, 30)), LONGEST_PAUSE_SECONDS) *
           g_random_double_range(1, 1.5);
}

static gboolean run_case(Bench *bench, Outcome *outcome, GError **error) {
    const Policy *policy = &bench->session->config->policy;
    while (!outcome->passed && outcome->attempts <= policy->max_retries) {
        g_auto(Attempt) attempt = {0};
        if (!host_pause(bench->engine->host,
                        outcome->attempts ? pause_after(policy, outcome->attempts) : 0, error) ||
            !attempt_run(bench, outcome->item, ++outcome->attempts, &attempt, error))
            return FALSE;
        const Report *report = attempt.report;
        if (report->unprepared) {
            g_autofree char *explanation = report_explain(report);
            return fail(error, ERROR_BROKEN, "%s", explanation);
        }
        outcome->device = bench->engine->device;
        outcome->seconds += attempt.seconds;
        outcome->passed = !attempt.failed_expect;
        if (outcome->passed)
            break;
        g_autofree char *detail = report_detail(report);
        text_replace(&outcome->detail, mask_text(detail));
        text_replace(&outcome->failed_expect, mask_text(attempt.failed_expect));
        text_replace(&outcome->folder, g_steal_pointer(&attempt.folder));
    }
    return TRUE;
}

/* Reports on `finished`, which may be NULL, and returns the next case, or NULL. */
static Outcome *take_next(Queue *queue, const Outcome *finished, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    queue->done += finished ? 1 : 0;
    queue->failed += finished && !finished->passed ? 1 : 0;
    if (*error && !queue->error)
        queue->error = g_steal_pointer(error);
    if (queue->error || queue->next == queue->outcomes->len) {
        queue->working--;
        g_cond_signal(&queue->ended);
        return NULL;
    }
    Outcome *outcome = &g_array_index(queue->outcomes, Outcome, queue->next++);
    queue->latest = outcome->item->id;
    return outcome;
}

static gpointer work(gpointer data) {
    Worker *worker = data;
    g_autoptr(GError) error = NULL;
    for (Outcome *outcome = NULL; (outcome = take_next(worker->queue, outcome, &error));)
        if (!run_case(&worker->bench, outcome, &error) && error_code(error) != ERROR_STOPPED)
            g_prefix_error(&error, "case %s: ", outcome->item->id);
    return NULL;
}

static void show_progress(Queue *queue) {
    const Listener *listener = &queue->session->cli->host->listener;
    double start = host_clock();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->lock);
    while (queue->working) {
        g_cond_wait_until(&queue->ended, &queue->lock,
                          g_get_monotonic_time() + PROGRESS_MICROSECONDS);
        g_autofree char *label = g_strdup_printf("%u/%u cases, %u failed,", queue->done,
                                                 queue->outcomes->len, queue->failed);
        listener->progress(listener->user, queue->working ? label : NULL, host_clock() - start,
                           queue->latest);
    }
}

/* A build runs on the first of several hosts. Another host would have none, or an old one, so the
 * worker that goes there first runs the build's steps for it. `built` holds the boards so far. */
static gboolean catch_up(Worker *worker, GPtrArray *built, GError **error) {
    Engine *engine = worker->engine;
    const Task *build = config_task(engine->config, "build", NULL);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_autoptr(GPtrArray) boards = g_ptr_array_new();
    EACH (Place, place, engine->places)
        if (place->mirrors && place->board && !strings_contain(built, place->board)) {
            g_ptr_array_add(built, g_strdup(place->board));
            g_ptr_array_add(boards, place->board);
        }
    if (!build || !boards->len || !engine->worker)
        return TRUE;
    EACH (Step, step, build->steps) {
        const Place *place = engine_place(engine, step, error);
        if (!place)
            return FALSE;
        if (place->board && strings_contain(boards, place->board))
            g_ptr_array_add(steps, step->name);
    }
    if (!steps->len)
        return TRUE;
    g_autofree char *where = text_list(boards, boards->len);
    host_say(engine->host, SAY_INFO, "Building on %s", where);
    string_map_add(engine->captured, worker->queue->session->engine->captured);
    g_autoptr(Report) report = job_run(
        engine, &(Job){.task = build, .only = steps, .unvouched = TRUE, .repeat = 1}, error);
    g_autofree char *failure = report && report->failure ? report_explain(report) : NULL;
    return report &&
           (!failure || fail(error, ERROR_BROKEN, "the build on %s failed: %s", where, failure));
}

static gboolean prepare(Worker *worker, GPtrArray *cases, GPtrArray *built, GError **error) {
    const Definition *last = NULL;
    EACH (Case, item, cases) {
        const Definition *definition = item->definition;
        if (definition != last && !(engine_prepare(worker->engine, definition->setup, error) &&
                                    engine_prepare(worker->engine, definition->body, error) &&
                                    engine_prepare(worker->engine, definition->teardown, error)))
            return FALSE;
        last = definition;
    }
    return catch_up(worker, built, error) &&
           bench_open(&worker->bench, worker->queue->session, worker->engine, "suite", error);
}

static void outcome_clear(gpointer data) {
    Outcome *outcome = data;
    g_free(outcome->failed_expect);
    g_free(outcome->detail);
    g_free(outcome->folder);
}

static void run_workers(Queue *queue, Worker *workers, guint count) {
    queue->working = count;
    for (guint i = 0; i < count; i++)
        workers[i].thread = g_thread_new("case", work, &workers[i]);
    show_progress(queue);
    for (guint i = 0; i < count; i++)
        g_thread_join(workers[i].thread);
}

GArray *executor_run(const Session *session, GPtrArray *cases, guint jobs, Archive *archive,
                     GPtrArray *logs, GError **error) {
    g_autoptr(Shift) shift = NULL;
    g_autofree char *sandboxes = attempt_sandboxes(session->engine->workspace, error);
    if (!sandboxes || !workspace_begin_shift(session->engine->workspace, &shift, error))
        return NULL;
    g_autoptr(GArray) outcomes = g_array_sized_new(FALSE, FALSE, sizeof(Outcome), cases->len);
    g_array_set_clear_func(outcomes, outcome_clear);
    EACH (Case, item, cases)
        g_array_append_vals(outcomes, &(Outcome){.item = item}, 1);
    Queue queue = {.session = session, .outcomes = outcomes, .latest = ""};
    g_mutex_init(&queue.lock);
    g_cond_init(&queue.ended);
    g_autofree Worker *workers = g_new0(Worker, jobs);
    g_autoptr(GPtrArray) built = strings_new();
    guint count = 0;
    while (count < MIN(jobs, cases->len) && !queue.error) {
        Worker *worker = &workers[count];
        *worker =
            (Worker){.queue = &queue, .engine = engine_new_worker(session->engine, count++, NULL)};
        if (prepare(worker, cases, built, &queue.error))
            g_ptr_array_add(logs, g_strdup(worker->bench.log->path));
        worker->bench.sandboxes = sandboxes;
        worker->bench.archive = archive;
    }
    if (!queue.error)
        run_workers(&queue, workers, count);
    for (guint i = 0; i < count; i++) {
        bench_close(&workers[i].bench);
        engine_free(workers[i].engine);
    }
    g_cond_clear(&queue.ended);
    g_mutex_clear(&queue.lock);
    if (queue.error)
        g_propagate_error(error, queue.error);
    return queue.error ? NULL : g_steal_pointer(&outcomes);
}
