/* Makes submodules follow a checkout, from the user's own clones and with no network. */
#pragma once

#include "workspace/git.h"

/* Updates the submodules of the private worktree `tree` from those of the checkout `user_dir`. */
gboolean submodules_follow(Host *host, Git tree, const char *user_dir, GError **error);
/* The paths of the submodules in the index. */
GPtrArray *submodules_list(Git git, GError **error);
/* Those of them that `commit` does not have. */
GPtrArray *submodules_lacking(Git git, const char *commit, GError **error);
gboolean submodule_is_checked_out(const char *folder);

/* `commit` is the one that the outer repository's index wants there. */
typedef gboolean (*SubmoduleVisitor)(Git submodule, const char *commit, void *user, GError **error);
/* Visits each submodule that is checked out, and then those inside it. */
gboolean submodules_visit(Git git, SubmoduleVisitor visit, void *user, GError **error);
