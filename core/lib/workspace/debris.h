/* What git leaves in the user's checkout when it is killed, or the disk fills up, halfway through a
 * checkout or a stash. */
#pragma once

#include "workspace/git.h"

typedef struct {
    /* A tracked file has a change that no half-made move explains: a step's, or the user's. */
    gboolean foreign;
    gboolean tracked;     /* The index or a tracked file differs from HEAD. */
    GPtrArray *untracked; /* Files that git had written, and not yet added to the index. */
} Debris;

void debris_clear(Debris *debris);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Debris, debris_clear)

/* `commits` are those that git may have been moving to from HEAD. A file is debris if it differs
 * between them, and is missing or holds one of their versions or the start of one. So removing
 * debris loses nothing that git does not have. */
gboolean debris_find(Git git, GPtrArray *commits, Debris *debris, GError **error);
/* Makes index and files those of HEAD. The debris must not be foreign. */
gboolean debris_remove(Git git, const Debris *debris, GError **error);
/* Removes the lock files that a killed checkout or stash leaves, unless a git is at work there. */
gboolean debris_unlock(Git git, const char *branch, GError **error);
