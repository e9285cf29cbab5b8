/* The state of the file system that holds a path. */
#pragma once

#include <glib.h>

gboolean disk_is_read_only(const char *path);
/* An ERROR_BROKEN if the disk is read-only or full. A program that finds it full often deletes what
 * it wrote, so it also counts if it is nearly full and `output`, which may be NULL, says so. */
gboolean disk_check(const char *path, const char *output, GError **error);
