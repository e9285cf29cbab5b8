/* Where steps run: the user's checkout as it is, or another commit of it. */
#pragma once

#include "base/file.h"
#include "host/lock.h"
#include "workspace/shifts.h"
#include "workspace/sources.h"

typedef enum {
    TREE_USER,    /* The checkout as the user has it. */
    TREE_PRIVATE, /* A worktree under FORGE_HOME. */
    TREE_IN_PLACE /* The checkout, stashed and moved. */
} TreeMode;

typedef struct {
    Host *host;
    Processes *processes;
    char *repo_path; /* The config's, with links resolved. */
    char *top;       /* The checkout that holds it; outside git, repo_path itself. */
    gboolean is_git;
    char *state_dir;
    char *shared_dir;   /* That of the repository's main checkout: linked ones may install where it
                           does. */
    char *spellings[3]; /* Of the checkout's folders, as the config may have them. */
    TreeMode mode;
    char *root; /* The tree in use: `top`, or a private worktree. */
    guint slot; /* Which private worktree that is. */
    gboolean moved;
    Fd reserve;       /* Room for the restore, while the checkout is moved in place. */
    Sources *sources; /* NULL until asked for. */
    GPtrArray *locks;
    GHashTable *carried; /* NULL until the first private move. */
    GHashTable
        *placed; /* The commit on which this command last put each worktree, with those files. */
} Workspace;

Workspace *workspace_new(Host *host, const char *repo_path, TreeMode mode);
/* One for another private worktree, under the locks of `first`. */
Workspace *workspace_new_sibling(const Workspace *first);
/* 0 for the user's checkout, and from 1 for the private worktrees. */
guint workspace_number(const Workspace *workspace);
void workspace_free(Workspace *workspace);

/* git in the user's checkout. */
Git workspace_git(const Workspace *workspace);
/* The full hash of a revision, as the user's checkout reads it. */
char *workspace_resolve(const Workspace *workspace, const char *revision, GError **error);
/* Restores a checkout that a killed forge left on another commit. */
gboolean workspace_recover(Workspace *workspace, GError **error);

typedef enum {
    USE_OTHER,    /* Neither builds nor measures. */
    USE_ISOLATED, /* Does, and shares nothing with other trees. */
    USE_EXCLUSIVE /* Does, and may install where other trees do. */
} TreeUse;

/* Waits for the other forge commands that would be in the way. `holder` is what they are told. */
gboolean workspace_acquire(Workspace *workspace, TreeUse use, const char *holder, GError **error);
/* Restores a checkout that was moved in place, and lets other commands go on. */
gboolean workspace_release(Workspace *workspace, GError **error);

typedef struct {
    const char *commit;
    guint slot;         /* Which private worktree. */
    GPtrArray *outputs; /* Absolute globs, in the checkout, of what steps write. */
    GPtrArray *extra;   /* Likewise, of ignored files to copy in. */
} Move;

/* Makes `root` and the commit what workspace_move() will, but touches nothing. */
void workspace_aim(Workspace *workspace, const char *commit, guint slot);

gboolean workspace_move(Workspace *workspace, const Move *move, GError **error);
/* Whether forge has ever put the tree in use on another commit. */
gboolean workspace_was_ever_moved(const Workspace *workspace);

/* The path of a note about the tree in use. Those of private worktrees go when the tree goes. */
char *workspace_note(const Workspace *workspace, const char *name);

/* Steps are about to run. In a private worktree that needs no note, and *shift stays NULL. */
gboolean workspace_begin_shift(const Workspace *workspace, Shift **shift, GError **error);
/* Steps have run. Fails if a disk under them is full or has become read-only, since their outcome
 * then says nothing of the commit. `output` is the end of a failed one's, or NULL. */
gboolean workspace_check_disks(const Workspace *workspace, const char *output, GError **error);
const Sources *workspace_sources(Workspace *workspace, GError **error);
/* Sets *changed if the tree's commit or, in the user's own, its tracked files are no longer those
 * of workspace_sources(). */
gboolean workspace_has_changed(Workspace *workspace, gboolean *changed, GError **error);
/* For after a step that may have edited or moved the user's checkout. */
void workspace_forget_sources(Workspace *workspace);
/* Where a path of the user's checkout is in the tree in use. Other paths stay as they are. */
char *workspace_relocate(const Workspace *workspace, const char *path);
/* Some ignored files that the checkout has and the private worktree lacks. */
GPtrArray *workspace_ignored(const Workspace *workspace);

/* Removes the private worktrees in a state folder and adds their paths to `removed`. */
gboolean workspace_clean(Host *host, const char *state_dir, GPtrArray *removed, GError **error);
