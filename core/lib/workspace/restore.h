/* Brings back a checkout that was moved in place. Each stage can be done again, so a restore that
 * is itself cut short is finished by the next. The caller holds the checkout's lock. */
#pragma once

#include "workspace/git.h"

/* Brings back the branch and the changes, if a journal is open. */
gboolean restore_checkout(Host *host, Git git, const char *state_dir, GError **error);
/* Finishes the restore of a forge that died, unless the tree has changed since: then the error
 * gives the steps. */
gboolean restore_interrupted(Host *host, Git git, const char *state_dir, GError **error);
