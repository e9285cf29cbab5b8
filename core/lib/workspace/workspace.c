#include "workspace/workspace.h"

#include "base/disk.h"
#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "workspace/carry.h"
#include "workspace/in_place.h"
#include "workspace/journal.h"
#include "workspace/restore.h"
#include "workspace/worktree.h"

#include <stdlib.h>
#include <string.h>

/* Files in the state folder. */
#define CHECKOUT_LOCK "checkout.lock" /* Shared by users of the checkout; exclusive to move it. */
#define PRIVATE_LOCK "private.lock"   /* The private worktrees. */
#define BUILD_LOCK "build.lock"       /* The install folder, and builds in the checkout. */
#define MOVED_MARK "moved"
#define TREE_PREFIX "tree"

static char *find_top(const char *repo_path) {
    for (char *folder = g_strdup(repo_path);;) {
        g_autofree char *git = g_build_filename(folder, ".git", NULL);
        if (file_exists(git))
            return folder;
        g_autofree char *below = folder;
        if (g_str_equal(below, "/"))
            return NULL;
        folder = g_path_get_dirname(below);
    }
}

static char *state_dir_of(const Host *host, const char *checkout) {
    /* Builds break on odd characters in a path, so only plain ones are kept. */
    g_autofree char *name = g_strcanon(g_path_get_basename(checkout),
                                       G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_", '_');
    g_autofree char *digest = text_digest(checkout, NULL);
    return g_strdup_printf("%s/work/%.40s-%.8s", host->home, name, digest);
}

Workspace *workspace_new(Host *host, const char *repo_path, TreeMode mode) {
    Workspace *workspace = g_new0(Workspace, 1);
    char *real = realpath(repo_path, NULL);
    real = real ? real : g_strdup(repo_path);
    char *top = find_top(real);
    *workspace = (Workspace){.host = host,
                             .processes = processes_new(host),
                             .repo_path = real,
                             .top = top ? top : g_strdup(real),
                             .is_git = top != NULL,
                             .reserve = -1,
                             .mode = mode,
                             .locks = g_ptr_array_new_with_free_func((GDestroyNotify)lock_release),
                             .placed = string_map_new()};
    workspace->root = g_strdup(workspace->top);
    workspace->spellings[0] = g_strdup(repo_path);
    workspace->spellings[1] = workspace->top;
    workspace->state_dir = state_dir_of(host, workspace->top);
    g_autofree char *main_checkout = worktree_main_checkout(workspace->top);
    workspace->shared_dir = state_dir_of(host, main_checkout);
    return workspace;
}

Workspace *workspace_new_sibling(const Workspace *first) {
    Workspace *workspace = workspace_new(first->host, first->spellings[0], TREE_PRIVATE);
    workspace->carried = first->carried ? g_hash_table_ref(first->carried) : NULL;
    return workspace;
}

guint workspace_number(const Workspace *workspace) {
    return workspace->mode == TREE_PRIVATE ? workspace->slot + 1 : 0;
}

void workspace_free(Workspace *workspace) {
    processes_free(workspace->processes);
    fd_clear(&workspace->reserve);
    g_ptr_array_unref(workspace->locks);
    g_free(workspace->spellings[0]);
    g_hash_table_unref(workspace->placed);
    g_clear_pointer(&workspace->carried, g_hash_table_unref);
    g_clear_pointer(&workspace->sources, sources_free);
    g_free(workspace->repo_path);
    g_free(workspace->top);
    g_free(workspace->root);
    g_free(workspace->state_dir);
    g_free(workspace->shared_dir);
    g_free(workspace);
}

Git workspace_git(const Workspace *workspace) {
    return (Git){.processes = workspace->processes, .dir = workspace->top};
}

char *workspace_resolve(const Workspace *workspace, const char *revision, GError **error) {
    if (workspace->is_git)
        return git_resolve(workspace_git(workspace), revision, error);
    error_set(error, ERROR_USAGE, "cannot find commit '%s': %s is not in a git repository",
              revision, workspace->repo_path);
    return NULL;
}

static gboolean take(Workspace *workspace, const char *name, LockMode mode, const char *holder,
                     GError **error) {
    g_autofree char *path = g_build_filename(
        g_str_equal(name, BUILD_LOCK) ? workspace->shared_dir : workspace->state_dir, name, NULL);
    Lock *lock = lock_take(workspace->host, path, mode, holder, error);
    if (lock)
        g_ptr_array_add(workspace->locks, lock);
    return lock != NULL;
}

gboolean workspace_recover(Workspace *workspace, GError **error) {
    if (!journal_exists(workspace->state_dir))
        return TRUE;
    /* While its writer lives, the journal is no accident, and HEAD is not the user's: wait. */
    g_autofree char *path = g_build_filename(workspace->state_dir, CHECKOUT_LOCK, NULL);
    g_autoptr(Lock) lock = lock_take(workspace->host, path, LOCK_EXCLUSIVE, "restore", error);
    return lock && (!journal_exists(workspace->state_dir) ||
                    restore_interrupted(workspace->host, workspace_git(workspace),
                                        workspace->state_dir, error));
}

gboolean workspace_acquire(Workspace *workspace, TreeUse use, const char *holder, GError **error) {
    gboolean private = workspace->mode == TREE_PRIVATE;
    for (;; g_ptr_array_set_size(workspace->locks, 0)) {
        if (!workspace_recover(workspace, error) ||
            !take(workspace, private ? PRIVATE_LOCK : CHECKOUT_LOCK,
                  workspace->mode == TREE_USER ? LOCK_SHARED : LOCK_EXCLUSIVE, holder, error))
            return FALSE;
        if (private || !journal_exists(workspace->state_dir))
            break;
    }
    workspace_forget_sources(workspace);
    return use == USE_OTHER || (use == USE_ISOLATED && private) ||
           take(workspace, BUILD_LOCK, LOCK_EXCLUSIVE, holder, error);
}

gboolean workspace_release(Workspace *workspace, GError **error) {
    fd_clear(&workspace->reserve);
    gboolean restored =
        workspace->mode != TREE_IN_PLACE || !workspace->moved ||
        restore_checkout(workspace->host, workspace_git(workspace), workspace->state_dir, error);
    workspace->moved = FALSE;
    g_ptr_array_set_size(workspace->locks, 0);
    return restored;
}

static void set_sources(Workspace *workspace, Sources *sources) {
    g_clear_pointer(&workspace->sources, sources_free);
    workspace->sources = sources;
}

void workspace_aim(Workspace *workspace, const char *commit, guint slot) {
    workspace->slot = slot;
    if (workspace->mode == TREE_PRIVATE)
        text_replace(&workspace->root,
                     g_strdup_printf("%s/" TREE_PREFIX "%u", workspace->state_dir, slot));
    set_sources(workspace, sources_new(commit, ""));
}

static gboolean move_private(Workspace *workspace, const Move *move, GError **error) {
    Git user = workspace_git(workspace);
    if (!workspace->carried)
        workspace->carried = carry_list(workspace->host, user, workspace->state_dir, move->outputs,
                                        move->extra, error);
    const char *last = g_hash_table_lookup(workspace->placed, workspace->root);
    gboolean refresh = !last;
    if (!workspace->carried ||
        !worktree_move(workspace->host, user, workspace->root, last, move->commit, error))
        return FALSE;
    string_map_set(workspace->placed, workspace->root, move->commit);
    char *digest = carry_into(workspace->host, git_in(user, workspace->root), workspace->top,
                              workspace->carried, refresh, error);
    if (digest)
        text_replace(&workspace->sources->untracked, digest);
    return digest != NULL;
}

static gboolean move_in_place(Workspace *workspace, const Move *move, GError **error) {
    g_autofree char *mark = g_build_filename(workspace->state_dir, MOVED_MARK, NULL);
    Git git = workspace_git(workspace);
    if ((workspace->reserve < 0 && !in_place_reserve(git, &workspace->reserve, error)) ||
        (!file_exists(mark) && !file_write(mark, "", 0, WRITE_DURABLE, error)) ||
        !in_place_move(workspace->host, git, workspace->state_dir, move->commit, error))
        return FALSE;
    set_sources(workspace, sources_read(git, workspace->state_dir, error));
    return workspace->sources != NULL;
}

gboolean workspace_move(Workspace *workspace, const Move *move, GError **error) {
    workspace_aim(workspace, move->commit, move->slot);
    workspace->moved = TRUE;
    return workspace->mode == TREE_PRIVATE ? move_private(workspace, move, error)
                                           : move_in_place(workspace, move, error);
}

gboolean workspace_was_ever_moved(const Workspace *workspace) {
    g_autofree char *mark = g_build_filename(workspace->state_dir, MOVED_MARK, NULL);
    return workspace->mode != TREE_USER || file_exists(mark);
}

char *workspace_note(const Workspace *workspace, const char *name) {
    return workspace->mode == TREE_PRIVATE
               ? g_strdup_printf("%s.%s", workspace->root, name)
               : g_strdup_printf("%s/checkout.%s", workspace->state_dir, name);
}

gboolean workspace_begin_shift(const Workspace *workspace, Shift **shift, GError **error) {
    return workspace->mode == TREE_PRIVATE ||
           (*shift = shift_begin(workspace->host, workspace->state_dir, error));
}

gboolean workspace_check_disks(const Workspace *workspace, const char *output, GError **error) {
    /* The user's own checkout may be read-only on purpose. */
    return disk_check(workspace->state_dir, output, error) &&
           (workspace->mode == TREE_PRIVATE || disk_is_read_only(workspace->root) ||
            disk_check(workspace->root, output, error));
}

const Sources *workspace_sources(Workspace *workspace, GError **error) {
    if (!workspace->sources)
        workspace->sources =
            workspace->is_git ? sources_read(workspace_git(workspace), workspace->state_dir, error)
                              : sources_new("", "");
    return workspace->sources;
}

gboolean workspace_has_changed(Workspace *workspace, gboolean *changed, GError **error) {
    *changed = FALSE;
    if (workspace->mode == TREE_PRIVATE || !workspace->is_git)
        return TRUE;
    const Sources *then = workspace->sources;
    g_autoptr(Sources) now = sources_read(workspace_git(workspace), NULL, error);
    if (now)
        *changed = workspace->mode == TREE_USER ? !g_str_equal(now->tracked, then->tracked)
                                                : !g_str_equal(now->commit, then->commit);
    return now != NULL;
}

void workspace_forget_sources(Workspace *workspace) {
    if (workspace->mode == TREE_USER)
        set_sources(workspace, NULL);
}

char *workspace_relocate(const Workspace *workspace, const char *path) {
    if (workspace->mode != TREE_PRIVATE || path_below(workspace->state_dir, path))
        return g_strdup(path);
    const char *as_written = path_below(workspace->spellings[0], path);
    g_autofree char *real =
        g_strconcat(as_written ? workspace->repo_path : "", as_written ? as_written : path, NULL);
    const char *inside = path_below(workspace->top, real);
    return g_strconcat(inside ? workspace->root : "", inside ? inside : path, NULL);
}

GPtrArray *workspace_ignored(const Workspace *workspace) {
    GPtrArray *paths = git_fields(
        git_in(workspace_git(workspace), workspace->repo_path),
        ARGS("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"), NULL);
    for (guint i = paths ? paths->len : 0; i--;) {
        g_autofree char *path = g_build_filename(workspace->repo_path, paths->pdata[i], NULL);
        g_autofree char *there = workspace_relocate(workspace, path);
        if (file_exists(there))
            g_ptr_array_remove_index(paths, i);
    }
    return paths ? paths : strings_new();
}

gboolean workspace_clean(Host *host, const char *state_dir, GPtrArray *removed, GError **error) {
    g_autoptr(GPtrArray) names = file_list(state_dir);
    if (!names->len)
        return TRUE;
    g_autofree char *lock_path = g_build_filename(state_dir, PRIVATE_LOCK, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(Lock) lock = lock_try(host, lock_path, "clean", &cause);
    if (!lock)
        return cause
                   ? fail_with(error, &cause)
                   : fail(error, ERROR_BROKEN, "%s is in use by another forge command", state_dir);
    EACH (char, name, names) {
        g_autofree char *path = g_build_filename(state_dir, name, NULL);
        if (!g_str_has_prefix(name, TREE_PREFIX))
            continue;
        if (!worktree_remove(path, error))
            return FALSE;
        /* Those with a dot are notes about a tree. */
        if (!strchr(name, '.'))
            g_ptr_array_add(removed, g_steal_pointer(&path));
    }
    return TRUE;
}
