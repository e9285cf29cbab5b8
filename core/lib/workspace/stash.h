/* The stash entry that holds the user's changes while forge works in place. Its message finds it.
 */
#pragma once

#include "workspace/git.h"

/* Both are NULL if there is no such entry. */
typedef struct {
    char *commit;
    char *name; /* "stash@{n}". */
} Stash;

void stash_clear(Stash *stash);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stash, stash_clear)

gboolean stash_push(Git git, const char *message, GError **error);
/* No entry has the message "". */
gboolean stash_find(Git git, const char *message, Stash *stash, GError **error);
/* Brings back files and index, and only then drops the entry. */
gboolean stash_pop(Git git, const Stash *stash, GError **error);
/* Makes refs/stash agree with its log again, if git was killed between writing the two. */
gboolean stash_mend(Git git, const char *message, GError **error);
