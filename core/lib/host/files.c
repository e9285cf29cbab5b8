#include "host/files.h"

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define NANOSECONDS G_GINT64_CONSTANT(1000000000)

typedef struct {
    forge_file_fn each;
    void *user;
    const char *match;
    gint64 now;
    gint64 settled; /* From this time on, a write gives any of the files a new time. */
} Walk;

gint64 files_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return file_nanoseconds(now);
}

double files_seconds_since(gint64 time) {
    return (double)(files_clock() - time) / NANOSECONDS;
}

static gint64 nanoseconds(struct statx_timestamp time) {
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

static void report(Walk *walk, const char *path, const struct statx *status) {
    /* Not ctime: a chmod must not make an old result look new. */
    const guint64 parts[] = {
        status->stx_ino, status->stx_size, (guint64)nanoseconds(status->stx_mtime),
        status->stx_mask & STATX_BTIME ? (guint64)nanoseconds(status->stx_btime) : 0};
    guint64 version = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        version = (version ^ parts[i]) * G_GUINT64_CONSTANT(0x9E3779B97F4A7C15) + 1;
    /* A time with no fraction comes from a file system that counts whole seconds. */
    gint64 settled = nanoseconds(status->stx_mtime) + (status->stx_mtime.tv_nsec ? 1 : NANOSECONDS);
    if (settled <= walk->now + NANOSECONDS)
        walk->settled = MAX(walk->settled, settled);
    walk->each(walk->user,
               &(forge_file){sizeof(forge_file), path, walk->match, status->stx_size, version,
                             (double)(walk->now - nanoseconds(status->stx_mtime)) / NANOSECONDS});
}

static void visit(Walk *walk, const char *path) {
    struct statx status;
    /* Another machine may have written it, which NFS would hide for up to a minute. */
    if (statx(AT_FDCWD, path, AT_STATX_FORCE_SYNC, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return;
    if (S_ISREG(status.stx_mode))
        report(walk, path, &status);
    if (!S_ISDIR(status.stx_mode) ||
        (path != walk->match && g_file_test(path, G_FILE_TEST_IS_SYMLINK)))
        return;
    g_autoptr(GPtrArray) names = file_list(path);
    EACH (char, name, names) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        visit(walk, inner);
    }
}

gboolean files_stat(const char *pattern, forge_file_fn each, void *user, GError **error) {
    glob_t matches = {0};
    Walk walk = {.each = each, .user = user, .now = files_clock()};
    int result = glob(pattern, 0, NULL, &matches);
    for (size_t i = 0; result == 0 && i < matches.gl_pathc; i++) {
        walk.match = matches.gl_pathv[i];
        visit(&walk, walk.match);
    }
    globfree(&matches);
    /* A rewrite within the same tick would keep the version. */
    while (files_clock() < walk.settled)
        g_usleep(500);
    return result == 0 || result == GLOB_NOMATCH || fail_errno(error, "cannot list %s", pattern);
}

gboolean files_remove(const char *root, const char *path, GError **error) {
    const char *relative = path_below(root, path);
    if (!relative || !*relative)
        return TRUE;
    g_auto(Fd) folder = file_open_parent(root, relative, FALSE);
    struct stat status;
    /* Installers leave read-only folders. */
    if (folder >= 0 && fstat(folder, &status) == 0 && !(status.st_mode & S_IWUSR))
        fchmodat(folder, ".", (status.st_mode & ALLPERMS) | S_IWUSR, 0);
    return (folder >= 0 && unlinkat(folder, strrchr(path, '/') + 1, 0) == 0) || errno == ENOENT ||
           errno == ENOTDIR || errno == ELOOP || fail_errno(error, "cannot remove %s", path);
}
