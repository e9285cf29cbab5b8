/* Checks out other commits in the user's own tree, under a journal that survives kill -9.
 * The caller holds the checkout's lock. restore.h brings the tree back. */
#pragma once

#include "base/file.h"
#include "workspace/git.h"

/* Takes room on the checkout's disk, so that closing *reserve leaves some for the restore when a
 * build has filled it. Fails only if there is too little even now. */
gboolean in_place_reserve(Git git, Fd *reserve, GError **error);
/* The first move notes the branch and stashes the user's changes. */
gboolean in_place_move(Host *host, Git git, const char *state_dir, const char *commit,
                       GError **error);
