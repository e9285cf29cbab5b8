#include "host/lock.h"

#include "base/error.h"
#include "base/file.h"
#include "host/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static const double FIRST_RETRY_SECONDS = 0.0003, RETRY_SECONDS = 0.02;

enum { NOTE_BYTES = 256 };

struct Lock {
    Host *host;
    Fd fd;
};

/* Takes `opened`. */
static Lock *try_mode(Host *host, Fd opened, const char *path, LockMode mode, const char *holder,
                      GError **error) {
    g_auto(Fd) fd = opened;
    if (fd < 0)
        return NULL;
    if (flock(fd, LOCK_NB | (mode == LOCK_SHARED ? LOCK_SH : LOCK_EX)) != 0) {
        if (errno != EWOULDBLOCK)
            error_set_errno(error, "cannot lock %s", path);
        return NULL;
    }
    /* The note only informs those who wait, so a full disk need not stop the holder. */
    char note[NOTE_BYTES] = {0};
    g_snprintf(note, sizeof note, "%d %s", getpid(), holder);
    fd_write(fd, note, sizeof note);
    Lock *lock = g_new(Lock, 1);
    *lock = (Lock){host, fd};
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->locks_guard);
    g_array_append_val(host->locks, fd);
    fd = -1;
    return lock;
}

Lock *lock_try(Host *host, const char *path, const char *holder, GError **error) {
    return try_mode(host, file_create(path, O_RDWR, error), path, LOCK_EXCLUSIVE, holder, error);
}

Lock *lock_try_public(Host *host, const char *path, const char *holder, GError **error) {
    /* In a sticky folder, O_CREAT alone is refused on another user's file. */
    Fd fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (fd >= 0)
        fchmod(fd, DEFFILEMODE);
    else if (errno == EEXIST)
        fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        error_set_errno(error, "cannot open %s", path);
    else if (!S_ISREG(status.st_mode) || status.st_nlink != 1)
        error_set(error, ERROR_BROKEN, "%s is not a plain file", path);
    else
        return try_mode(host, fd, path, LOCK_EXCLUSIVE, holder, error);
    fd_clear(&fd);
    return NULL;
}

gboolean lock_announce(Host *host, const char *path, const char *what, GError **error) {
    g_autofree char *note = NULL;
    char *holder = "";
    pid_t pid = g_file_get_contents(path, &note, NULL, NULL) ? (pid_t)strtol(note, &holder, 10) : 0;
    if (pid > 0 && tree_has_ancestor(pid))
        return fail(error, ERROR_USAGE,
                    "this command is a step of forge%s (pid %d), and would wait for it for ever; "
                    "use a workflow",
                    holder, pid);
    if (pid != getpid())
        host_say(host, SAY_INFO, "Waiting for %sforge%.200s (pid %d)", what, holder, pid);
    return TRUE;
}

Lock *lock_take(Host *host, const char *path, LockMode mode, const char *holder, GError **error) {
    for (guint tries = 1;; tries++) {
        g_autoptr(GError) cause = NULL;
        Lock *lock = try_mode(host, file_create(path, O_RDWR, &cause), path, mode, holder, &cause);
        if (cause)
            g_propagate_error(error, g_steal_pointer(&cause));
        else if (!lock && (tries > 1 || lock_announce(host, path, "", error)) &&
                 host_pause(host, MIN(tries * FIRST_RETRY_SECONDS, RETRY_SECONDS), error))
            continue;
        return lock;
    }
}

void lock_release(Lock *lock) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock->host->locks_guard);
    GArray *locks = lock->host->locks;
    for (guint i = 0; i < locks->len; i++)
        if (g_array_index(locks, Fd, i) == lock->fd)
            g_array_remove_index(locks, i);
    /* Supervisors have the descriptor too, so closing it would not be enough. */
    flock(lock->fd, LOCK_UN);
    fd_close(lock->fd);
    g_free(lock);
}
