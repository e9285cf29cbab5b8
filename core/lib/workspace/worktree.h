/* The private worktrees in which other commits are built. */
#pragma once

#include "workspace/git.h"

/* Puts the worktree at `root` on `commit`, creating it if need be. Untracked files stay, so that
 * builds are incremental. `last` is where this command last put it, or NULL. */
gboolean worktree_move(Host *host, Git user, const char *root, const char *last, const char *commit,
                       GError **error);
/* The checkout that `root` is a linked worktree of, or else `root`. */
char *worktree_main_checkout(const char *root);
/* Removes the folder, and git's note of it. */
gboolean worktree_remove(const char *root, GError **error);
