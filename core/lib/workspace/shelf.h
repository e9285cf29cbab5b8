/* git leaves the folder of a submodule that a commit lacks, and a build might still find it. In the
 * user's checkout such a folder waits, with all that is in it, inside the git folder. */
#pragma once

#include "workspace/git.h"

/* Moves the submodules that `commit` lacks to the shelf. */
gboolean shelf_put(Git git, const char *commit, GError **error);
/* Brings back those that the index has or, with `all`, each whose place is free. */
gboolean shelf_take(Host *host, Git git, gboolean all, GError **error);
/* Appends a line with a shell command for each that brings it back. */
void shelf_explain(Git git, GString *steps);
