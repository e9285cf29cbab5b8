/* The state of the file system that holds a path. */
#pragma once

#include <glib.h>

typedef struct {
    guint64 bytes, free_bytes, inodes, free_inodes;
    gboolean read_only;
} Disk;

gboolean disk_is_read_only(const char *path);
/* An ERROR_BROKEN if the disk is read-only or full. A program that finds it full often deletes what
 * it wrote, so it also counts if it is nearly full and `output`, which may be NULL, says so. */
gboolean disk_judge(const Disk *disk, const char *name, const char *output, GError **error);
/* Likewise for a disk of this machine. */
gboolean disk_check(const char *path, const char *output, GError **error);
