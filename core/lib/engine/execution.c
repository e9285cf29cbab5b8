#include "engine/execution.h"

#include "base/error.h"
#include "base/text.h"
#include "config/shell.h"

#include <errno.h>
#include <string.h>

enum { TAIL_BYTES = 4096, TAIL_LINES = 15 };
/* Seconds. A short step shows no progress. */
static const double PROGRESS_AFTER = 1, PROGRESS_EVERY = 0.1;
/* Seconds in a queue that are worth a record, and a line on the screen. */
static const double QUEUE_NOTICED = 0.02, QUEUE_SHOWN = 0.5;

void execution_init(Execution *execution, const Engine *engine, Log *log, const char *label,
                    double timeout) {
    *execution = (Execution){.host = engine->host,
                             .scene = engine->scene,
                             .log = log,
                             .label = engine->is_worker ? NULL : label,
                             .timeout = timeout,
                             .out = {.fd = -1, .tail = g_string_new(NULL)},
                             .err = {.fd = -1, .tail = g_string_new(NULL)}};
}

static void spool_clear(Spool *spool) {
    fd_clear(&spool->fd);
    g_free(spool->path);
    g_string_free(spool->tail, TRUE);
}

void execution_clear(Execution *execution) {
    spool_clear(&execution->out);
    spool_clear(&execution->err);
}

gboolean execution_keep(Execution *execution, Spool *spool, GError **error) {
    if ((spool->fd = log_scratch(execution->log, error)) < 0)
        return FALSE;
    spool->path = fd_path(spool->fd);
    return TRUE;
}

static void on_event(void *user, forge_event event) {
    Execution *execution = user;
    double waited = host_clock() - execution->started;
    if (event == FORGE_STARTED && execution->queued && waited >= QUEUE_NOTICED) {
        g_autofree char *time = text_from_seconds(waited);
        execution->queued_seconds += waited;
        log_line(execution->log, "Queued for: %.3fs", waited);
        if (execution->told_queued)
            host_say(execution->host, SAY_INFO, "    Started after %s in the queue", time);
    }
    if (event == FORGE_STARTED)
        execution->started = host_clock();
    execution->queued = event == FORGE_QUEUED;
}

static void spool_add(Spool *spool, Log *log, const char *data, size_t length) {
    if (spool->path)
        log_beside(log, spool->fd, data, length);
    size_t kept = MIN(length, TAIL_BYTES);
    g_string_append_len(spool->tail, data + length - kept, (gssize)kept);
    if (spool->tail->len > 2 * TAIL_BYTES)
        g_string_erase(spool->tail, 0, (gssize)(spool->tail->len - TAIL_BYTES));
}

static void on_output(void *user, forge_stream stream, const char *data, size_t length) {
    Execution *execution = user;
    if (!length)
        return;
    if (execution->secret && stream == FORGE_STDOUT) {
        g_string_append_len(execution->secret, data, (gssize)length);
        return;
    }
    log_output(execution->log, stream, data, length);
    const Fd *transcript =
        execution->scene && !execution->secret ? execution->scene->transcript : NULL;
    if (transcript && stream != FORGE_BACKGROUND)
        log_beside(execution->log, transcript[stream == FORGE_STDERR], data, length);
    if (stream != FORGE_BACKGROUND)
        spool_add(stream == FORGE_STDOUT ? &execution->out : &execution->err, execution->log, data,
                  length);
    const Listener *listener = &execution->host->listener;
    if (listener->output)
        listener->output(listener->user, stream, data, length);
}

/* The last `count` lines, without the line end after them. */
static char *last_lines(const GString *text, guint count) {
    size_t end = text->len;
    while (end && g_ascii_isspace(text->str[end - 1]))
        end--;
    size_t start = end;
    while (start &&
           !((text->str[start - 1] == '\n' || (count == 1 && text->str[start - 1] == '\r')) &&
             !--count))
        start--;
    return g_utf8_make_valid(text->str + start, (gssize)(end - start));
}

static gboolean proceed(const Execution *execution, GError **error) {
    return (execution->scene && execution->scene->tearing_down &&
            execution->host->stop_count < 2) ||
           host_proceed(execution->host, error);
}

static int should_stop(void *user) {
    Execution *execution = user;
    double now = host_clock();
    const Listener *listener = &execution->host->listener;
    if (execution->label && listener->progress && now >= execution->next_progress) {
        g_autofree char *line =
            last_lines(execution->out.tail->len ? execution->out.tail : execution->err.tail, 1);
        listener->progress(listener->user, execution->label, now - execution->started,
                           execution->queued ? "queued" : line);
        execution->next_progress = now + PROGRESS_EVERY;
    }
    if (execution->queued && !execution->told_queued && now - execution->started >= QUEUE_SHOWN) {
        host_say(execution->host, SAY_INFO, "    Queued");
        execution->told_queued = TRUE;
    }
    execution->timed_out |= !execution->queued && execution->timeout > 0 &&
                            now - execution->started >= execution->timeout;
    return execution->timed_out || !proceed(execution, NULL) || execution->log->failure;
}

gboolean execution_run(Execution *execution, Place *place, const char *const *argv,
                       const char *const *env, const char *dir, GError **error) {
    forge_command command = {.size = sizeof command,
                             .argv = argv,
                             .env = env,
                             .dir = dir,
                             .user = execution,
                             .event = on_event,
                             .output = on_output,
                             .should_stop = should_stop};
    if (!proceed(execution, error) || !place_sync(place, error))
        return FALSE;
    execution->started = host_clock();
    execution->next_progress = execution->started + PROGRESS_AFTER;
    g_autoptr(GError) cause = NULL;
    place_run(place, &command, &execution->exit, &cause);
    execution->seconds = host_clock() - execution->started;
    /* A command that ended by itself at the last moment did not time out. */
    execution->timed_out &= execution->exit.how == FORGE_STOPPED;
    const Listener *listener = &execution->host->listener;
    if (execution->label && listener->progress)
        listener->progress(listener->user, NULL, 0, "");
    return proceed(execution, error) && log_check(execution->log, error) &&
           (!cause || fail_with(error, &cause));
}

gboolean execution_run_shell(Execution *execution, Place *place, const char *command,
                             const char *const *env, const char *dir, GError **error) {
    g_auto(GStrv) words = shell_split(command);
    if (words && !execution_run(execution, place, (const char *const *)words, env, dir, error))
        return FALSE;
    /* bash knows its builtins and scripts without #!, and says what else is wrong. */
    if (words && execution->exit.how != FORGE_NOT_STARTED)
        return TRUE;
    if (!execution_run(execution, place, ARGS("bash", "--norc", "-c", "--", command), env, dir,
                       error))
        return FALSE;
    int cause = execution->exit.how == FORGE_NOT_STARTED ? execution->exit.code : 0;
    return (cause != EAGAIN && cause != ENOMEM && cause != EMFILE && cause != ENFILE) ||
           fail(error, ERROR_BROKEN, "cannot start a process: %s", g_strerror(cause));
}

char *execution_failure(const Execution *execution, int expected, const char *dir) {
    int code = execution->exit.code;
    switch (execution->exit.how) {
    case FORGE_EXITED:
        return code == expected ? NULL
                                : g_strdup_printf(expected ? "exited with status %d, not %d"
                                                           : "exited with status %d",
                                                  code, expected);
    case FORGE_SIGNALED:
        return g_strdup_printf("was killed by signal %d (%s)", code, g_strsignal(code));
    case FORGE_NOT_STARTED:
        return code == ENOENT
                   ? g_strdup_printf("could not start: there is no folder %s, or no bash", dir)
                   : g_strdup_printf("could not start in %s: %s", dir, g_strerror(code));
    default:
        return g_strdup_printf("timed out after %g s", execution->timeout);
    }
}

char *execution_tail(const Execution *execution) {
    g_autofree char *err = last_lines(execution->err.tail, TAIL_LINES);
    g_autofree char *out = last_lines(execution->out.tail, TAIL_LINES);
    if (!*err && !*out)
        return NULL;
    g_autoptr(GString) lines = g_string_new(*err ? err : out);
    g_string_replace(lines, "\n", "\n    ", 0);
    return g_strdup_printf("  End of %s:\n    %s", *err ? "stderr" : "stdout", lines->str);
}
