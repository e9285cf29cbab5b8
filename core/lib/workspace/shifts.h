/* Tells the files that steps wrote in the user's checkout from the user's own, by the times during
 * which steps ran. That saves listing the checkout before and after each task. */
#pragma once

#include "host/host.h"

typedef struct Shift Shift;
Shift *shift_begin(Host *host, const char *state_dir, GError **error);
void shift_end(Shift *shift);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shift, shift_end)

/* Removes from `paths`, relative to `root`, the files that a step wrote and nobody changed since,
 * and returns them. */
GPtrArray *shifts_take_outputs(GPtrArray *paths, const char *root, const char *state_dir);
/* These untracked files are the user's, and stay so even if saved while a step runs. */
void shifts_note_owned(const char *state_dir, GPtrArray *paths);
