#include "signals.h"

#include "base/error.h"
#include "base/file.h"
#include "host/plugin.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANDLER_STACK_BYTES = 64 * 1024, TICK_MS = 100 };

static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

/* Signal handlers can reach nothing but globals. */
static Host *stoppable;
static gboolean json_wanted;
static Fd parent_pipe = -1; /* In a child of signals_isolate(), where its result goes. */

static void on_stop(int signal) {
    stoppable->stop_signal = signal;
    stoppable->stop_count++;
}

static void put(Fd fd, const char *text) {
    fd_write(fd, text, strlen(text));
}

/* Uses only calls that are safe in a signal handler. */
static _Noreturn void blame_plugin(const char *path, const char *what) {
    char message[PATH_MAX + 100] = "the plugin ";
    g_strlcat(message, path, PATH_MAX);
    g_strlcat(message, what, sizeof message);
    if (parent_pipe >= 0) {
        put(parent_pipe, message);
    } else {
        put(STDERR_FILENO, "error: ");
        put(STDERR_FILENO, message);
        put(STDERR_FILENO, "\n");
    }
    if (parent_pipe < 0 && json_wanted) {
        for (char *c = message; *c; c++)
            *c = (char)(*c == '"' || *c == '\\' || (guchar)*c < ' ' ? '?' : *c);
        put(STDOUT_FILENO, "{\"success\": false, \"exit_code\": 3, \"error\": \"");
        put(STDOUT_FILENO, message);
        put(STDOUT_FILENO, "\"}\n");
    }
    /* Supervisors end their steps when their sockets close. */
    closefrom(STDERR_FILENO + 1);
    while (TEMP_FAILURE_RETRY(wait(NULL)) > 0)
        ;
    _exit(ERROR_BROKEN);
}

static void on_crash(int signal) {
    if (plugin_running())
        blame_plugin(plugin_running(), signal == SIGABRT  ? " crashed (it aborted)"
                                       : signal == SIGFPE ? " crashed (arithmetic fault)"
                                       : signal == SIGILL || signal == SIGTRAP
                                           ? " crashed (illegal instruction)"
                                           : " crashed (invalid memory access)");
    (void)raise(signal);
}

static void on_exit_call(void) {
    if (plugin_running())
        blame_plugin(plugin_running(), " called exit()");
}

void signals_install(Host *host, gboolean json) {
    stoppable = host;
    json_wanted = json;
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++) {
        struct sigaction before;
        sigaction(stops[i], &(struct sigaction){.sa_handler = on_stop, .sa_flags = SA_RESTART},
                  &before);
        if (stops[i] == SIGHUP && before.sa_handler == SIG_IGN) /* As under nohup. */
            sigaction(SIGHUP, &before, NULL);
    }
    static char stack[HANDLER_STACK_BYTES];
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    const struct sigaction crash = {.sa_handler = on_crash,
                                    .sa_flags = (int)(SA_ONSTACK | SA_RESETHAND)};
    for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
        sigaction(crashes[i], &crash, NULL);
    /* An ignored SIGCHLD is inherited, and would hide every exit status. */
    (void)signal(SIGCHLD, SIG_DFL);
    (void)atexit(on_exit_call);
}

void signals_ignore_stops(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(stops); i++)
        (void)signal(stops[i], SIG_IGN);
}

static _Noreturn void work_in_child(const Isolated *job, Fd writer) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fd_clear(&parent_pipe);
    parent_pipe = writer;
    dup2(STDERR_FILENO, STDOUT_FILENO);
    g_autoptr(GError) cause = NULL;
    g_autofree char *result = job->work(job->user, &cause);
    put(parent_pipe, result ? result : cause->message);
    _exit(result ? 0 : (int)error_code(cause));
}

gboolean signals_isolate_start(Isolated *job, GError **error) {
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

char *signals_isolate_finish(Host *host, Isolated *job, GError **error) {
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

char *signals_isolate(Host *host, Isolated *job, GError **error) {
    return signals_isolate_start(job, error) ? signals_isolate_finish(host, job, error) : NULL;
}
