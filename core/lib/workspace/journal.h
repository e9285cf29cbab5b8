/* The note that says how to bring back a checkout that forge has moved in place. */
#pragma once

#include "base/json.h"
#include "workspace/git.h"

typedef struct {
    Host *host;
    Git git;
    const char *state_dir;
    char *path;
    /* The checkout's route, and "stash": the message of the stash, if one was needed; "moves": the
     * route of each submodule that was moved, by its folder; "submodules": the branch of each that
     * was on one.
     *
     * A route has "origin": the commit at the start; "branch": its branch, if any; "from" and "to":
     * the commits of the latest move. NULL if the journal cannot be read. */
    cJSON *entries;
} Journal;

Journal journal_open(Host *host, Git git, const char *state_dir, GError **error);
void journal_clear(Journal *journal);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Journal, journal_clear)

gboolean journal_exists(const char *state_dir);
gboolean journal_save(const Journal *journal, GError **error);
/* "" if it is absent. */
const char *journal_text(const Journal *journal, const char *key);
/* The route of the checkout or submodule in `dir`, or NULL if it was never moved. */
cJSON *journal_route(const Journal *journal, const char *dir);
/* The checkout's folder, and then those of the moved submodules that are in their places. */
GPtrArray *journal_folders(const Journal *journal);

typedef struct {
    gboolean at_home; /* On the branch, or else the commit, of the start. */
    gboolean as_left; /* Detached at an end of the latest move. */
} Head;

/* Neither holds if someone has committed or switched branch meanwhile. */
gboolean journal_find_head(const Journal *journal, Git git, Head *head, GError **error);
/* Starts the route of `git` where its HEAD is. */
gboolean journal_begin_route(const Journal *journal, Git git, GError **error);
