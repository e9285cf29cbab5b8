#include "engine/log.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "host/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

Log *log_open(Engine *engine, const char *task, GError **error) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *second = g_date_time_format(now, "%Y-%m-%dT%H-%M-%S");
    g_autofree char *stem =
        g_strdup_printf("%s/logs/%s/%s_%s", engine->host->home, engine->config->name, task, second);
    if (g_strcmp0(second, engine->log_second) != 0)
        engine->log_number = 1;
    text_replace(&engine->log_second, g_strdup(second));
    if (!file_make_parent(stem, error))
        return NULL;
    g_autoptr(Log) log = g_new0(Log, 1);
    log->path = g_strconcat(stem, ".log", NULL);
    while ((log->fd = open(log->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0) {
        if (errno != EEXIST) {
            error_set_errno(error, "cannot create %s", log->path);
            return NULL;
        }
        text_replace(&log->path, g_strdup_printf("%s_%03u.log", stem, ++engine->log_number));
    }
    g_autofree char *time = g_date_time_format_iso8601(now);
    const Sources *sources = engine->workspace->sources;
    log_line(log, "Task: %s of %s\nTime: %s%s%s", task, engine->config->name, time,
             sources ? "\nCommit: " : "", sources ? sources->commit : "");
    const Host *host = engine->host;
    log_line(log, "Correlation id: %s", host->correlation_id);
    g_autoptr(GPtrArray) labels = string_map_keys(host->labels);
    EACH (char, key, labels)
        log_line(log, "Label: %s=%s", key, (const char *)g_hash_table_lookup(host->labels, key));
    return trace_note(host, "log", engine->config->name, log->path, task, error)
               ? g_steal_pointer(&log)
               : NULL;
}

void log_free(Log *log) {
    fd_clear(&log->fd);
    g_free(log->path);
    g_free(log);
}

Fd log_scratch(const Log *log, GError **error) {
    g_autofree char *name = g_strconcat(log->path, ".XXXXXX", NULL);
    Fd fd = g_mkstemp_full(name, O_RDWR | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0)
        error_set_errno(error, "cannot create %s", name);
    else
        unlink(name);
    return fd;
}

void log_beside(Log *log, Fd fd, const char *data, size_t length) {
    if (!log->failure && !fd_write(fd, data, length))
        log->failure = errno;
}

static void put(Log *log, const char *data, size_t length) {
    log_beside(log, log->fd, data, length);
    log->open_line = data[length - 1] != '\n';
}

void log_line(Log *log, const char *format, ...) {
    FORMAT_ARGUMENTS(line, format);
    g_autofree char *masked = mask_text(line);
    g_autofree char *text = g_strconcat(log->open_line ? "\n" : "", masked, "\n", NULL);
    put(log, text, strlen(text));
    log->stream = 0;
}

void log_output(Log *log, forge_stream stream, const char *data, size_t length) {
    if (stream != log->stream)
        log_line(log, "--- %s ---",
                 stream == FORGE_STDOUT   ? "stdout"
                 : stream == FORGE_STDERR ? "stderr"
                                          : "background");
    log->stream = stream;
    put(log, data, length);
}

gboolean log_check(const Log *log, GError **error) {
    errno = log->failure;
    return !log->failure || fail_errno(error, "cannot write %s", log->path);
}
