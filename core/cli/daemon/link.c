#include "link.h"

#include "base/error.h"
#include "frame/cli.h"
#include "queue.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define SOCKET_NAME "socket"

enum { ANSWER_SECONDS = 10, STARTS = 40, LOOKS_FOR_EACH_START = 500 };
static const double LOOK_SECONDS = 0.0005;

/* An address holds 107 bytes, so it names the folder by a descriptor. */
static gboolean reach(const Host *host, Fd socket, gboolean listening) {
    g_autofree char *path = queue_path(host, "");
    g_auto(Fd) folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" SOCKET_NAME, folder);
    if (socket < 0 || folder < 0)
        return FALSE;
    if (!listening)
        return connect(socket, (struct sockaddr *)&address, sizeof address) == 0;
    return bind(socket, (struct sockaddr *)&address, sizeof address) == 0 &&
           chmod(address.sun_path, 0600) == 0 && listen(socket, SOMAXCONN) == 0;
}

void link_remove(const Host *host) {
    g_autofree char *path = queue_path(host, SOCKET_NAME);
    unlink(path);
}

Fd link_listen(const Host *host, GError **error) {
    link_remove(host);
    Fd listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (!reach(host, listener, TRUE)) {
        error_set_errno(error, "cannot listen in %s/daemon", host->home);
        fd_clear(&listener);
    }
    return listener;
}

gboolean link_is_own(Fd connection) {
    struct ucred peer;
    return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.uid == geteuid();
}

DaemonStatus link_ask(const Host *host, const char *request) {
    g_auto(Fd) connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const struct timeval patience = {.tv_sec = ANSWER_SECONDS};
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    g_autofree char *line = g_strconcat(request, "\n", NULL);
    char answer[64] = "";
    if (!reach(host, connection, FALSE) || send(connection, line, strlen(line), MSG_NOSIGNAL) < 0 ||
        recv(connection, answer, sizeof answer - 1, 0) <= 0 || !g_str_has_prefix(answer, "ok "))
        return (DaemonStatus){0};
    char *rest = NULL;
    pid_t pid = (pid_t)strtol(answer + strlen("ok "), &rest, 10);
    return (DaemonStatus){pid, (guint)strtoul(rest, NULL, 10)};
}

static void leave_session(G_GNUC_UNUSED gpointer unused) {
    setsid();
}

static gboolean spawn_daemon(const Host *host, const char *jobs, const char *log_path,
                             GError **error) {
    g_auto(Fd) log = file_create(log_path, O_WRONLY | O_APPEND, error);
    g_autofree char *program = cli_program();
    g_auto(GStrv) env = g_environ_setenv(g_get_environ(), "FORGE_HOME", host->home, TRUE);
    const char *const argv[] = {program, "daemon", "start", "--foreground", jobs ? "--jobs" : NULL,
                                jobs,    NULL};
    return log >= 0 && g_spawn_async_with_fds("/", (char **)argv, env, G_SPAWN_DEFAULT,
                                              leave_session, NULL, NULL, -1, log, log, error);
}

gboolean link_ensure(Host *host, const char *jobs, DaemonStatus *status, GError **error) {
    g_autofree char *log_path = queue_path(host, "daemon.log");
    /* One that loses the race for the lock exits, and the winner may be on its way out. */
    for (int look = 0; !(*status = link_ask(host, REQUEST_WAKE)).pid; look++) {
        if (look == STARTS * LOOKS_FOR_EACH_START)
            return fail(error, ERROR_BROKEN, "the daemon does not answer; see %s", log_path);
        if ((look % LOOKS_FOR_EACH_START == 0 && !spawn_daemon(host, jobs, log_path, error)) ||
            !host_pause(host, LOOK_SECONDS, error))
            return FALSE;
    }
    return TRUE;
}
