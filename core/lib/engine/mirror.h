/* What can go wrong with the copy of the tree that a runner keeps on another machine. Each of these
 * does nothing for a place without one. */
#pragma once

#include "engine/engine.h"

/* As disk_judge(), after a step has failed there. */
gboolean mirror_check_disk(Place *place, const char *output, GError **error);
/* Remembers the mirrors in which the build has just succeeded. */
gboolean mirror_note_build(Engine *engine, const Task *build, GError **error);
/* Sets *reason if one of the tasks needs what the build leaves in a mirror, and that is not the one
 * in which it was built. */
gboolean mirror_needs_build(Engine *engine, const Task *build, GPtrArray *tasks, char **reason,
                            GError **error);
