/* Brings the files that on_fail.capture names back from the machines that mirror the work tree. */
#pragma once

#include "engine/engine.h"

/* Fetches what `patterns` find below the local folder *root at each of the task's places, never
 * through a link, and only if written at `since` (files_clock) or later. If `failed` ran on such a
 * machine, `patterns` then names just those files, since a local one may be an old copy, and
 * *root the folder that they came to. */
gboolean keepsakes_fetch(Engine *engine, const Task *task, const Step *failed, char **root,
                         GPtrArray *patterns, gint64 since, GError **error);
