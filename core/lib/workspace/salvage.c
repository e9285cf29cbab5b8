#include "workspace/salvage.h"

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "workspace/shifts.h"
#include "workspace/submodules.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LISTED = 12 };

/* New names for what is kept, the better first. */
static GPtrArray *find_places(Git git, const char *state_dir, const char *suffix) {
    GPtrArray *places = strings_new();
    g_autofree char *name = g_strdup_printf("%" G_GINT64_FORMAT "%s", g_get_real_time(), suffix);
    g_autofree char *folder = git_folder(git, NULL);
    g_ptr_array_add(places, g_build_filename(state_dir, "changes", name, NULL));
    if (folder)
        g_ptr_array_add(places, g_build_filename(folder, GIT_KEPT_FOLDER, name, NULL));
    return places;
}

static gboolean reset(Git git, G_GNUC_UNUSED const char *commit, G_GNUC_UNUSED void *user,
                      GError **error) {
    return git_reset(git, error);
}

gboolean salvage_changes(Host *host, Git git, const char *state_dir, GError **error) {
    g_autoptr(GString) patch = git_output(git,
                                          ARGS("diff-index", "-p", "--binary", "--submodule=diff",
                                               "--ignore-submodules=untracked", "HEAD", "--"),
                                          error);
    if (!patch || !patch->len)
        return patch != NULL;
    g_autoptr(GPtrArray) places = find_places(git, state_dir, ".patch");
    g_autoptr(GError) cause = NULL;
    EACH (char, path, places) {
        g_clear_error(&cause);
        if (!file_write(path, patch->str, patch->len, WRITE_DURABLE, &cause))
            continue;
        host_say(host, SAY_WARNING,
                 "tracked files changed while forge had another commit checked out; the changes "
                 "are in %s",
                 path);
        return git_reset(git, error) && submodules_visit(git, reset, NULL, error);
    }
    return fail_with(error, &cause);
}

static gboolean move_output(Host *host, Git git, const char *name, GPtrArray *places) {
    g_autofree char *path = g_build_filename(git.dir, name, NULL);
    g_auto(Fd) file = open(path, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    EACH (char, folder, places)
        if (file >= 0 && file_make_folder(folder, NULL) &&
            file_copy_below(file, folder, name, 0600) && unlink(path) == 0) {
            host_say(host, SAY_INFO,
                     "Moved %s, which a step wrote and the next commit tracks, to %s", name,
                     folder);
            return TRUE;
        }
    return FALSE;
}

gboolean salvage_outputs(Host *host, Git git, const char *state_dir, const char *target,
                         GError **error) {
    g_autoptr(GPtrArray) added = git_fields(
        git, ARGS("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", "HEAD", target, "--"),
        error);
    if (!added)
        return FALSE;
    g_autoptr(GPtrArray) in_the_way = strings_new();
    EACH (char, name, added) {
        mode_t mode = file_mode_below(git.dir, name);
        if (mode && !S_ISDIR(mode))
            g_ptr_array_add(in_the_way, g_strdup(name));
    }
    g_autoptr(GPtrArray) outputs = shifts_take_outputs(in_the_way, git.dir, state_dir);
    g_autoptr(GPtrArray) places = outputs->len ? find_places(git, state_dir, "") : NULL;
    EACH (char, name, outputs)
        if (!move_output(host, git, name, places))
            g_ptr_array_add(in_the_way, g_strdup(name));
    g_autofree char *list = text_list(in_the_way, MOST_LISTED);
    return !in_the_way->len ||
           fail(error, ERROR_BROKEN, "commit %.12s would overwrite untracked files in %s: %s",
                target, git.dir, list);
}
