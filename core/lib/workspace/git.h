/* The git executable. */
#pragma once

#include "base/list.h"
#include "host/process.h"

typedef struct {
    Processes *processes; /* Borrowed. */
    const char *dir;
    const Host *stoppable; /* If set, a signal to this host ends git too. */
} Git;

static inline Git git_in(Git git, const char *dir) {
    git.dir = dir;
    return git;
}

/* The variables through which an outer git, as in a hook, would redirect one that forge starts. */
extern const char *const git_outer_variables[];

/* In a git folder, where forge keeps files of the checkout that it cannot keep elsewhere. */
#define GIT_KEPT_FOLDER "forge-kept"

/* Standard output, which may hold NULs, or NULL with git's own message. */
GString *git_output(Git git, const char *const *args, GError **error);
/* Standard output without its last newline. */
char *git_line(Git git, const char *const *args, GError **error);
/* The NUL-separated fields of standard output. */
GPtrArray *git_fields(Git git, const char *const *args, GError **error);
/* For a command that changes something. It also fails where git could not write a file. */
gboolean git_do(Git git, const char *const *args, GError **error);

/* Overwrites no untracked or ignored file. `branch` is "" for a detached HEAD at `commit`. */
gboolean git_check_out(Git git, const char *branch, const char *commit, GError **error);
/* Makes the index and the tracked files those of HEAD. */
gboolean git_reset(Git git, GError **error);
/* The git folder of this work tree, and the one that all linked work trees share. */
char *git_folder(Git git, GError **error);
char *git_common_folder(Git git, GError **error);
gboolean git_is_shallow(Git git);

/* The full hash of the commit that `revision` names. An unknown one is ERROR_USAGE. */
char *git_resolve(Git git, const char *revision, GError **error);
/* "" if it cannot be read. */
char *git_subject(Git git, const char *commit);
/* The paths that the index holds, submodules included, as a set. */
GHashTable *git_tracked(Git git, GError **error);
