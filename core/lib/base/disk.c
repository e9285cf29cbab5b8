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

gboolean disk_check(const char *path, const char *output, GError **error) {
    struct statvfs disk;
    if (statvfs(path, &disk) != 0)
        return TRUE;
    guint64 room = (guint64)(geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize;
    gboolean complained = output && strstr(output, g_strerror(ENOSPC));
    /* Some file systems count no blocks, or no inodes. */
    gboolean full = (disk.f_blocks && room < (complained ? NEARLY_FULL_BYTES : FULL_BYTES)) ||
                    (disk.f_files && disk.f_ffree < FULL_INODES);
    return !(full || disk.f_flag & ST_RDONLY) ||
           fail(error, ERROR_BROKEN, "the disk that holds %s is %s, so this run does not count",
                path, disk.f_flag & ST_RDONLY ? "read-only" : "full");
}
