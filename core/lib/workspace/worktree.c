#include "workspace/worktree.h"

#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "host/files.h"
#include "workspace/submodules.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LINK_PREFIX "gitdir: "

/* The path in a file of git's that links two folders, or NULL. */
static char *read_link(const char *folder, const char *name, const char *prefix) {
    g_autofree char *link = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    return g_file_get_contents(link, &text, NULL, NULL) && g_str_has_prefix(text, prefix)
               ? g_canonicalize_filename(g_strchomp(text) + strlen(prefix), folder)
               : NULL;
}

/* The folder inside the user's .git that belongs to this worktree, or NULL. */
static char *admin_folder(const char *root) {
    g_autofree char *admin = read_link(root, ".git", LINK_PREFIX);
    g_autofree char *back = admin ? read_link(admin, "gitdir", "") : NULL;
    return back ? g_steal_pointer(&admin) : NULL;
}

char *worktree_main_checkout(const char *root) {
    g_autofree char *admin = admin_folder(root);
    return admin ? g_canonicalize_filename("../../..", admin) : g_strdup(root);
}

/* Not by `git worktree remove`, which fails on one that is half made, nor by `prune`, which would
 * also forget the user's own on an unmounted disk. */
gboolean worktree_remove(const char *root, GError **error) {
    g_autofree char *admin = admin_folder(root);
    g_autofree char *back = admin ? read_link(admin, "gitdir", "") : NULL;
    g_autofree char *real = realpath(root, NULL);
    if (back && real && g_strcmp0(path_below(real, back), "/.git") == 0)
        file_remove_tree(admin, NULL);
    /* The link goes first, so that a tree that is half removed is never taken for whole. */
    g_autofree char *link = g_build_filename(root, ".git", NULL);
    unlink(link);
    return file_remove_tree(root, error);
}

static gboolean create(Git user, const char *root, const char *commit, GError **error) {
    return worktree_remove(root, error) && file_make_parent(root, error) &&
           git_do(user,
                  ARGS("worktree", "add", "--force", "--force", "--detach", "--no-checkout", root,
                       commit),
                  error);
}

/* git leaves the folder of a submodule that is gone, and a build might still find it. */
static gboolean drop_submodules(Git tree, const char *commit, GError **error) {
    g_autoptr(GPtrArray) paths = submodules_lacking(tree, commit, error);
    if (!paths)
        return FALSE;
    EACH (char, path, paths) {
        g_autofree char *folder = g_build_filename(tree.dir, path, NULL);
        if (!file_remove_tree(folder, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_out(Host *host, Git user, const char *root, const char *commit,
                          GError **error) {
    Git tree = git_in(user, root);
    /* A download of large files can take long, and the next move finishes this one. */
    Git stoppable = {user.processes, root, host};
    return drop_submodules(tree, commit, error) &&
           git_do(stoppable, ARGS("checkout", "--quiet", "--force", "--detach", commit, "--"),
                  error) &&
           submodules_follow(host, tree, user.dir, error);
}

static void remove_if_lock(G_GNUC_UNUSED void *user, const forge_file *file) {
    if (g_str_has_suffix(file->path, ".lock"))
        unlink(file->path);
}

/* A checkout that was cut short leaves files of both its ends that are in no index, and only
 * checking those out makes git know them again. Only forge works here, and it holds the lock, so
 * git's lock files are stale. */
static gboolean finish_move(Host *host, Git user, const char *root, const cJSON *note) {
    g_autofree char *admin = admin_folder(root);
    g_autofree char *pattern = admin ? path_escape_glob(admin) : NULL;
    const char *from = json_text(note, "from", NULL), *to = json_text(note, "to", NULL);
    return admin && from && to && files_stat(pattern, remove_if_lock, NULL, NULL) &&
           check_out(host, user, root, from, NULL) && check_out(host, user, root, to, NULL);
}

gboolean worktree_move(Host *host, Git user, const char *root, const char *last, const char *commit,
                       GError **error) {
    /* This is there during a move. It has no "from" while the tree is new and worth nothing. */
    g_autofree char *path = g_strconcat(root, ".moving.json", NULL);
    g_autoptr(cJSON) note = json_load_state(path, error);
    g_autofree char *admin = admin_folder(root);
    /* A step's own git may have been killed. */
    g_autofree char *lock = admin ? g_build_filename(admin, "index.lock", NULL) : NULL;
    if (lock)
        unlink(lock);
    gboolean whole = note && admin && (!file_exists(path) || finish_move(host, user, root, note));
    g_autofree char *from = !whole ? NULL
                            : last ? g_strdup(last)
                                   : git_resolve(git_in(user, root), "HEAD", NULL);
    if (!note || !host_proceed(host, error))
        return FALSE;
    if (admin && !from)
        host_say(host, SAY_INFO, "The last checkout there did not finish, so it starts afresh");
    json_set_text(note, "from", from);
    json_set_text(note, "to", commit);
    return json_save_state(path, note, WRITE_ATOMIC, error) &&
           (from || create(user, root, commit, error)) &&
           check_out(host, user, root, commit, error) && file_remove_tree(path, error);
}
