/* FORGE_HOME, or while that does not exist, the folder in which it will be made. */
#include "doctor.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#define MOVE_HOME "set FORGE_HOME to a folder on another disk"

static const guint64 LITTLE_SPACE = 1000000000;

static char *nearest_existing(const char *path) {
    char *folder = g_strdup(path);
    while (!file_exists(folder) && !g_str_equal(folder, "/"))
        text_replace(&folder, g_path_get_dirname(folder));
    return folder;
}

static gboolean locks_exclude(Host *host, const char *path, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(Lock) first = lock_try(host, path, "doctor", &cause);
    g_autoptr(Lock) second = first ? lock_try(host, path, "doctor", &cause) : NULL;
    return cause ? fail_with(error, &cause)
                 : (first && !second) || fail(error, ERROR_BROKEN, "two can hold one lock at once");
}

/* Writes a file, locks it and removes it. */
static gboolean try_file(Doctor *doctor, const char *folder) {
    g_autofree char *path = g_build_filename(folder, ".forge-doctor-XXXXXX", NULL);
    g_auto(Fd) file = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    g_autoptr(GError) error = NULL;
    if (file < 0 || !fd_write(file, "\n", 1) || fsync(file) != 0) {
        error_set_errno(&error, "cannot write in %s", folder);
        doctor_find_error(doctor, error);
        doctor_fix(doctor, "Make it a folder that you can write in, or " MOVE_HOME);
    } else if (!locks_exclude(doctor->cli->host, path, &error)) {
        doctor_find(doctor, HEALTH_BROKEN, "locks do not work in %s: %s", folder, error->message);
        doctor_fix(doctor, "Mount it with flock support, or " MOVE_HOME);
    }
    if (file >= 0)
        unlink(path);
    return !error;
}

static void check_disk(Doctor *doctor, const char *folder) {
    const char *home = doctor->cli->host->home;
    struct statvfs disk = {0};
    statvfs(folder, &disk);
    guint64 bytes = (guint64)disk.f_bavail * disk.f_frsize;
    g_autofree char *size = g_format_size(bytes);
    g_autoptr(GString) space = g_string_new(size);
    g_string_replace(space, "\u00a0", " ", 0);
    /* Some network file systems report no size. */
    gboolean tight = disk.f_blocks && bytes < LITTLE_SPACE;
    doctor_find(doctor, tight ? HEALTH_WARNING : HEALTH_OK,
                "%s %s, with working locks and %s%s free", home,
                g_str_equal(folder, home) ? "is writable" : "can be made", tight ? "only " : "",
                disk.f_blocks ? space->str : "unknown space");
    if (tight)
        doctor_fix(doctor, "forge clean removes private worktrees; or " MOVE_HOME);
    if (disk.f_flag & ST_NOEXEC) {
        doctor_find(doctor, HEALTH_WARNING,
                    "%s is mounted noexec, so what --commit and bisect build there cannot run",
                    folder);
        doctor_fix(doctor, "Mount it with exec, or " MOVE_HOME);
    }
}

static void check_private(Doctor *doctor, const char *home) {
    struct stat status;
    if (stat(home, &status) != 0 || !(status.st_mode & (S_IRWXG | S_IRWXO)))
        return;
    g_autofree char *word = text_shell_quote(home);
    doctor_find(doctor, HEALTH_WARNING, "%s is open to other users (mode %o)%s", home,
                status.st_mode & ACCESSPERMS,
                status.st_mode & (S_IWGRP | S_IWOTH) ? ", who could add plugins to it" : "");
    doctor_fix(doctor, "Run chmod 700 %s", word);
}

/* One run under sudo leaves state that its user cannot write. */
static void check_state(Doctor *doctor, const char *home) {
    g_autoptr(GPtrArray) names = file_list(home);
    EACH (char, name, names) {
        g_autofree char *path = g_build_filename(home, name, NULL);
        if (g_strv_contains(ARGS("configs", "plugins"), name) ||
            !g_file_test(path, G_FILE_TEST_IS_DIR) || access(path, R_OK | W_OK | X_OK) == 0)
            continue;
        g_autofree char *word = text_shell_quote(path);
        doctor_find(doctor, HEALTH_BROKEN, "cannot write in %s", path);
        doctor_fix(doctor, "Run sudo chown -R \"$USER\" %s && chmod -R u+rwX %s", word, word);
    }
}

void check_home(Doctor *doctor) {
    doctor->check = "home";
    const char *home = doctor->cli->host->home;
    g_autofree char *folder = nearest_existing(home);
    if (!try_file(doctor, folder))
        return;
    check_disk(doctor, folder);
    check_private(doctor, home);
    check_state(doctor, home);
}
