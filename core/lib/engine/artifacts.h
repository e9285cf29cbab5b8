/* The files that steps declare. */
#pragma once

#include "engine/harvest.h"

/* Sets *exist to whether each of the plan's skip files is there and not empty. */
gboolean artifacts_allow_skip(const Plan *plan, gboolean *exist, GError **error);
/* A listing for each artifact, to be taken before the step runs. */
GPtrArray *artifacts_list(const Plan *plan, GError **error);
/* ERROR_FAILED unless each is there, not empty, and written since `before`, which may be NULL to
 * accept old files. Fetches them, and adds their local paths to `found`. */
gboolean artifacts_check(const Plan *plan, GPtrArray *before, gboolean is_build, GPtrArray *found,
                         Harvest *harvest, GError **error);
/* The items of `before`, borrowed, that an artifact names itself and that are still as they were.
 */
GPtrArray *artifacts_unwritten(const Plan *plan, GPtrArray *before, GError **error);
/* Gives such an item the version that its file has now. */
gboolean artifacts_restate(const Plan *plan, PlaceFile *file, GError **error);
/* After an attempt that was cut off: removes the artifacts that were not there `before`, which may
 * be half written. In the user's own tree it removes nothing, and makes them old. */
gboolean artifacts_discard(const Engine *engine, const Plan *plan, GPtrArray **before,
                           GError **error);

/* Remembers the plan's artifacts as those of the tree in use. */
gboolean artifacts_declare(Engine *engine, const Plan *plan, GError **error);
/* Deletes the untracked ones, unless the tree has had the same sources since they were declared. In
 * the user's own tree, only those that a step wrote. */
gboolean artifacts_sweep(Engine *engine, GError **error);
/* Globs, in the user's checkout, for all that the config says its steps write. */
GPtrArray *artifacts_globs(Engine *engine);
