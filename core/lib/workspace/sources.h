/* What a work tree holds. */
#pragma once

#include "workspace/git.h"

typedef struct {
    char *commit;         /* "" outside git, or before the first commit. */
    gboolean dirty;       /* Tracked files are modified. */
    char *tracked;        /* A digest of the commit and those modifications. */
    char *untracked;      /* A digest of the untracked files that no step wrote. */
    GPtrArray *differing; /* The paths of those, and of the modified ones. */
    char *content;        /* NULL until sources_content() is asked. */
} Sources;

/* Reads the user's checkout. `state_dir` knows when steps ran there. With NULL, untracked files are
 * not looked for. */
Sources *sources_read(Git git, const char *state_dir, GError **error);
Sources *sources_new(const char *commit, const char *untracked);
void sources_free(Sources *sources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)
/* A digest of what the files hold, which `git add` and `git commit` leave as it is. */
const char *sources_content(Sources *sources, Git git, GError **error);
