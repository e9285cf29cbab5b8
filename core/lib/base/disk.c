#include "base/disk.h"

#include "base/error.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { FULL_BYTES = 1 << 20, NEARLY_FULL_BYTES = 1 << 30, FULL_INODES = 16 };

gboolean disk_is_read_only(const char *path) {
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_flag & ST_RDONLY;
}

gboolean disk_judge(const Disk *disk, const char *name, const char *output, GError **error) {
    gboolean complained = output && strstr(output, g_strerror(ENOSPC));
    /* Some file systems count no blocks, or no inodes. */
    gboolean full =
        (disk->bytes && disk->free_bytes < (complained ? NEARLY_FULL_BYTES : FULL_BYTES)) ||
        (disk->inodes && disk->free_inodes < FULL_INODES);
    return !(full || disk->read_only) ||
           fail(error, ERROR_BROKEN, "the disk that holds %s is %s, so this run does not count",
                name, disk->read_only ? "read-only" : "full");
}

gboolean disk_check(const char *path, const char *output, GError **error) {
    struct statvfs state;
    if (statvfs(path, &state) != 0)
        return TRUE;
    Disk disk = {.bytes = (guint64)state.f_blocks * state.f_frsize,
                 .free_bytes =
                     (guint64)(geteuid() ? state.f_bavail : state.f_bfree) * state.f_frsize,
                 .inodes = state.f_files,
                 .free_inodes = state.f_ffree,
                 .read_only = (state.f_flag & ST_RDONLY) != 0};
    return disk_judge(&disk, path, output, error);
}
