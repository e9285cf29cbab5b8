#include "link.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern const char tether_script[];

enum { DESCRIPTORS = 4, CHUNK_BYTES = 64 * 1024 };
/* srun needs a word with the controller to leave the queue. */
static const double TERM_SECONDS = 10;

static void close_fd(int *fd) {
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* In a session of its own it has no terminal to prompt on, and Ctrl-C reaches forge alone. */
static int spawn(pid_t *pid, const char *const *argv, char *const *env, const int *fds) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < DESCRIPTORS; i++)
        posix_spawn_file_actions_adddup2(&actions, fds[i], i);
    posix_spawn_file_actions_addclosefrom_np(&actions, DESCRIPTORS);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGTERM);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int cause = posix_spawn(pid, "/bin/sh", &actions, &attributes, (char *const *)argv, env);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

Link *link_start(const char *const *argv, char *const *env, const char *scrap, GError **error) {
    /* Sockets, since writing to one that is closed need not raise SIGPIPE. */
    int ours[DESCRIPTORS], theirs[DESCRIPTORS], cause = 0;
    for (int i = 0; i < DESCRIPTORS; i++) {
        int ends[2] = {-1, -1};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
            cause = errno;
        ours[i] = ends[0];
        theirs[i] = ends[1];
    }
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, WORDS("sh", "-c", tether_script, "sh", scrap ? scrap : ""));
    words_add(words, argv);
    pid_t pid = 0;
    cause = cause ? cause : spawn(&pid, words_view(words), env, theirs);
    for (int i = 0; i < DESCRIPTORS; i++) {
        close_fd(&theirs[i]);
        if (cause)
            close_fd(&ours[i]);
    }
    if (cause) {
        remote_error(error, FORGE_UNAVAILABLE, "cannot start %s: %s", argv[0], g_strerror(cause));
        return NULL;
    }
    Link *link = g_new(Link, 1);
    *link =
        (Link){.group = pid, .input = ours[0], .outputs = {ours[1], ours[2]}, .lifeline = ours[3]};
    g_mutex_init(&link->writing);
    g_cond_init(&link->closing);
    return link;
}

static gint64 time_after(double seconds) {
    return g_get_monotonic_time() + (gint64)(seconds * G_USEC_PER_SEC);
}

static gpointer beat(gpointer data) {
    Link *link = data;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->writing);
    while (link->input >= 0)
        if (!g_cond_wait_until(&link->closing, &link->writing, time_after(link->period)))
            send(link->input, link->beat, strlen(link->beat), MSG_NOSIGNAL | MSG_DONTWAIT);
    return NULL;
}

void link_keep_alive(Link *link, const char *text, double period) {
    send(link->lifeline, "\n", 1, MSG_NOSIGNAL);
    link->beat = text;
    link->period = period;
    link->heart = g_thread_new("heartbeat", beat, link);
}

void link_write(Link *link, const char *data, size_t length) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->writing);
    for (ssize_t sent = 0; length && sent >= 0;
         data += MAX(sent, 0), length -= (size_t)MAX(sent, 0))
        sent = TEMP_FAILURE_RETRY(send(link->input, data, length, MSG_NOSIGNAL));
}

void link_close_input(Link *link) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&link->writing);
    shutdown(link->input, SHUT_WR);
    close_fd(&link->input);
    g_cond_signal(&link->closing);
}

gboolean link_read(Link *link, GString *const *into, int milliseconds) {
    struct pollfd watched[] = {{link->outputs[0], POLLIN, 0}, {link->outputs[1], POLLIN, 0}};
    if (poll(watched, G_N_ELEMENTS(watched), milliseconds) <= 0)
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(watched); i++) {
        char chunk[CHUNK_BYTES];
        if (!watched[i].revents)
            continue;
        ssize_t length = TEMP_FAILURE_RETRY(read(watched[i].fd, chunk, sizeof chunk));
        if (length <= 0)
            close_fd(&link->outputs[i]);
        else if (into)
            g_string_append_len(into[i], chunk, length);
    }
    return TRUE;
}

static gboolean await_end(Link *link, double seconds) {
    for (gint64 end = time_after(seconds); link->outputs[0] >= 0 || link->outputs[1] >= 0;) {
        if (g_get_monotonic_time() >= end)
            return FALSE;
        link_read(link, NULL, 50);
    }
    return TRUE;
}

void link_end(Link *link, double seconds) {
    link_close_input(link);
    if (link->heart)
        g_thread_join(link->heart);
    if (!await_end(link, seconds) && kill(-link->group, SIGTERM) == 0)
        await_end(link, link->heart ? 1 : TERM_SECONDS);
    kill(-link->group, SIGKILL);
    while (TEMP_FAILURE_RETRY(waitpid(-link->group, NULL, 0)) > 0)
        ;
    close_fd(&link->lifeline);
    close_fd(&link->outputs[0]);
    close_fd(&link->outputs[1]);
    g_cond_clear(&link->closing);
    g_mutex_clear(&link->writing);
    g_free(link);
}
