/* Keeps what was written in the user's checkout while forge had another commit there. It goes to
 * the state folder or, if that is full or read-only, into the git folder. */
#pragma once

#include "workspace/git.h"

/* Saves the changes to tracked files, a step's or the user's, as a patch, and resets them. */
gboolean salvage_changes(Host *host, Git git, const char *state_dir, GError **error);
/* Moves the files that a step generated and `target` tracks out of the way. Fails if any other
 * untracked file stands there. */
gboolean salvage_outputs(Host *host, Git git, const char *state_dir, const char *target,
                         GError **error);
