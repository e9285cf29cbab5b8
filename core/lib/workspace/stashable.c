#include "workspace/stashable.h"

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "workspace/submodules.h"

#include <errno.h>

#define REFUSAL "cannot work in place: "

static gboolean check_idle(Git git, GError **error) {
    static const char *const marks[] = {"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD",
                                        "BISECT_LOG", "rebase-merge",     "rebase-apply"};
    g_autofree char *git_dir = git_folder(git, error);
    for (size_t i = 0; git_dir && i < G_N_ELEMENTS(marks); i++) {
        g_autofree char *path = g_build_filename(git_dir, marks[i], NULL);
        if (file_exists(path))
            return fail(error, ERROR_USAGE, REFUSAL "git is in the middle of something (%s exists)",
                        path);
    }
    return git_dir != NULL;
}

static gboolean check_unhidden(Git git, G_GNUC_UNUSED const char *commit, G_GNUC_UNUSED void *user,
                               GError **error) {
    g_autoptr(GPtrArray) entries = git_fields(git, ARGS("ls-files", "-z", "-v"), error);
    if (!entries)
        return FALSE;
    EACH (char, entry, entries)
        if (*entry == 'h')
            return fail(error, ERROR_USAGE,
                        REFUSAL "%s/%s is marked assume-unchanged, so a stash would drop its edits",
                        git.dir, entry + 2);
    return TRUE;
}

/* A stash puts a deleted file back, over whatever untracked thing stands there. */
static gboolean check_deletions(Git git, GError **error) {
    g_autoptr(GPtrArray) deleted = git_fields(
        git, ARGS("diff-index", "-z", "--name-only", "--diff-filter=D", "HEAD", "--"), error);
    if (!deleted)
        return FALSE;
    EACH (char, name, deleted) {
        g_autofree char *path = g_build_filename(git.dir, name, NULL);
        if (file_exists(path) || errno == ENOTDIR)
            return fail(error, ERROR_USAGE,
                        REFUSAL "a stash would put the deleted %s back over what stands there now",
                        name);
    }
    return TRUE;
}

gboolean stashable_check(Git git, gboolean *changed, GError **error) {
    if (!check_idle(git, error) || !check_unhidden(git, NULL, NULL, error) ||
        !submodules_visit(git, check_unhidden, NULL, error) || !check_deletions(git, error))
        return FALSE;
    g_autoptr(GPtrArray) entries =
        git_fields(git,
                   ARGS("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no",
                        "--ignore-submodules=untracked"),
                   error);
    if (!entries)
        return FALSE;
    *changed = entries->len > 0;
    /* Each is "1 XY S..." for a submodule. */
    EACH (char, entry, entries)
        if (entry[strlen("1 XY ")] == 'S')
            return fail(error, ERROR_USAGE,
                        REFUSAL "a submodule has changes, which a stash would not keep");
    return TRUE;
}
