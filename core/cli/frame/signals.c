#include "signals.h"

#include "base/error.h"
#include "base/file.h"
#include "host/plugin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HANDLER_STACK_BYTES = 64 * 1024 };

static const int stops[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

/* Signal handlers can reach nothing but globals. */
static Host *stoppable;
static gboolean json_wanted;
static Fd parent_pipe = -1; /* In a child of isolate_run(), where its result goes. */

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

void signals_report_to(int parent) {
    fd_clear(&parent_pipe);
    parent_pipe = parent;
}
