/* Notes which sources, variables and step made a build step's files. */
#pragma once

#include "engine/plan.h"

typedef enum {
    STAMP_ABSENT,
    STAMP_DIFFERS,
    STAMP_EQUIVALENT, /* Only untracked files have changed, or the same files were committed. */
    STAMP_MATCHES
} StampState;

typedef struct Stamp Stamp;

/* Reads the stamp of the plan's artifacts and skip files. `recipe` is a digest of the step and of
 * those before it, and `script` is the task's source_env or NULL. */
Stamp *stamp_open(Engine *engine, const Plan *plan, const char *recipe, const char *script,
                  GError **error);
void stamp_free(Stamp *stamp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stamp, stamp_free)

/* As it was when opened. */
StampState stamp_state(const Stamp *stamp);
/* Before the step runs, so that the half-written files of a failed run are never trusted. */
gboolean stamp_void(Stamp *stamp, GError **error);
/* Stamps the files as they are now. */
gboolean stamp_apply(Stamp *stamp, GError **error);
