#include "isolate.h"

#include "base/error.h"
#include "signals.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TICK_MS = 100, LOAD_SECONDS = 5 };

static _Noreturn void work_in_child(const Isolated *job, Fd writer) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals_report_to(writer);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    g_autoptr(GError) cause = NULL;
    g_autofree char *result = job->work(job->user, &cause);
    const char *text = result ? result : cause->message;
    fd_write(writer, text, strlen(text));
    _exit(result ? 0 : (int)error_code(cause));
}

gboolean isolate_start(Isolated *job, GError **error) {
    Fd ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail_errno(error, "cannot create a pipe");
    g_auto(Fd) writer = ends[1];
    job->reader = ends[0];
    job->deadline = host_clock() + job->seconds;
    job->child = fork();
    if (job->child == 0)
        work_in_child(job, writer);
    if (job->child > 0)
        return TRUE;
    fd_clear(&job->reader);
    return fail_errno(error, "cannot start a process");
}

static gboolean has_ended(pid_t child) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid;
}

/* Reads until the child has ended. The pipe cannot tell: a plugin may close it or pass it on. */
static void read_child(const Host *host, Isolated *job, GString *text) {
    for (gboolean ended = FALSE; !host->stop_signal && !job->timed_out;) {
        char chunk[4096];
        int wait_ms = ended ? 0 : job->reader < 0 ? 1 : TICK_MS;
        if (poll(&(struct pollfd){job->reader, POLLIN, 0}, 1, wait_ms) > 0) {
            ssize_t length = read(job->reader, chunk, sizeof chunk);
            g_string_append_len(text, chunk, MAX(length, 0));
            if (length <= 0)
                fd_clear(&job->reader);
        } else if (ended) {
            return;
        }
        ended = has_ended(job->child);
        job->timed_out = !ended && host_clock() > job->deadline;
    }
}

char *isolate_finish(Host *host, Isolated *job, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    read_child(host, job, text);
    fd_clear(&job->reader);
    kill(job->child, SIGKILL);
    kill(-job->child, SIGKILL);
    int status = 0;
    waitpid(job->child, &status, 0);
    job->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    if (!host_proceed(host, error))
        return NULL;
    if (job->timed_out)
        error_set(error, ERROR_BROKEN, "the plugin %s did not answer within %g s", job->path,
                  job->seconds);
    else if (!text->len || !WIFEXITED(status))
        error_set(error, ERROR_BROKEN, "the plugin %s ended the process that loaded it", job->path);
    else if (WEXITSTATUS(status))
        error_set(error, (ErrorCode)WEXITSTATUS(status), "%s", text->str);
    else
        return g_string_free(g_steal_pointer(&text), FALSE);
    return NULL;
}

char *isolate_run(Host *host, Isolated *job, GError **error) {
    return isolate_start(job, error) ? isolate_finish(host, job, error) : NULL;
}

typedef struct {
    Host *host;
    const char *path;
    cJSON *(*describe)(const Plugin *plugin);
} PluginFile;

static char *describe_file(void *user, GError **error) {
    const PluginFile *file = user;
    const Plugin *plugin = plugin_load(file->host, file->path, error);
    g_autoptr(cJSON) description = plugin ? file->describe(plugin) : NULL;
    return description ? json_print(description, FALSE) : NULL;
}

cJSON *isolate_plugin(Host *host, const char *path, cJSON *(*describe)(const Plugin *),
                      GError **error) {
    Isolated job = {describe_file, &(PluginFile){host, path, describe}, path,
                    .seconds = LOAD_SECONDS};
    g_autofree char *text = isolate_run(host, &job, error);
    return text ? json_parse(text, path, error) : NULL;
}
