/* The files of this machine, as the runner contract describes them. */
#pragma once

#include <forge/plugin.h>
#include <glib.h>

/* The clock that file times come from, in nanoseconds. It moves in ticks of some milliseconds. */
gint64 files_clock(void);
double files_seconds_since(gint64 time);
/* As forge_runner.stat. */
gboolean files_stat(const char *pattern, forge_file_fn each, void *user, GError **error);
/* As forge_runner.remove. */
gboolean files_remove(const char *root, const char *path, GError **error);
