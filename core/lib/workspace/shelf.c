#include "workspace/shelf.h"

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "workspace/submodules.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Each folder in it is named after the submodule's path, escaped as in a URL. The name carries the
 * format's version. */
#define SHELF "forge-submodules.1"

static char *find_shelf(Git git, GError **error) {
    g_autofree char *folder = git_folder(git, error);
    return folder ? g_build_filename(folder, SHELF, NULL) : NULL;
}

static char *place_of(Git git, const char *name) {
    g_autofree char *path = g_uri_unescape_string(name, NULL);
    return g_build_filename(git.dir, path ? path : name, NULL);
}

static gboolean move(const char *from, const char *to, GError **error) {
    return file_make_parent(to, error) &&
           (rename(from, to) == 0 || fail_errno(error, "cannot move %s to %s", from, to));
}

gboolean shelf_put(Git git, const char *commit, GError **error) {
    g_autoptr(GPtrArray) paths = submodules_lacking(git, commit, error);
    if (!paths)
        return FALSE;
    EACH (char, path, paths) {
        g_autofree char *folder = g_build_filename(git.dir, path, NULL);
        if (!submodule_is_checked_out(folder))
            continue;
        g_autofree char *shelf = find_shelf(git, error);
        g_autofree char *name = g_uri_escape_string(path, NULL, TRUE);
        g_autofree char *shelved = shelf ? g_build_filename(shelf, name, NULL) : NULL;
        if (!shelved || !move(folder, shelved, error))
            return fail_within(error, "commit %.12s lacks the submodule %s: ", commit, path);
    }
    return TRUE;
}

/* Steps may have written into a folder of that name at a commit without the submodule. */
static gboolean clear_place(Host *host, const char *place, const char *shelf, GError **error) {
    g_autofree char *kept =
        g_strdup_printf("%s/../" GIT_KEPT_FOLDER "/%" G_GINT64_FORMAT, shelf, g_get_real_time());
    text_replace(&kept, g_canonicalize_filename(kept, NULL));
    if (!move(place, kept, error))
        return FALSE;
    host_say(host, SAY_INFO, "Moved %s, which was in the way of a submodule, to %s", place, kept);
    return TRUE;
}

gboolean shelf_take(Host *host, Git git, gboolean all, GError **error) {
    g_autofree char *shelf = find_shelf(git, error);
    g_autoptr(GPtrArray) names = shelf ? file_list(shelf) : NULL;
    g_autoptr(GPtrArray) paths = names && names->len ? submodules_list(git, error) : strings_new();
    if (!names || !paths)
        return FALSE;
    EACH (char, name, names) {
        g_autofree char *shelved = g_build_filename(shelf, name, NULL);
        g_autofree char *place = place_of(git, name);
        gboolean wanted = strings_contain(paths, path_below(git.dir, place) + 1);
        if (!wanted && !all)
            continue;
        gboolean vacant = rmdir(place) == 0 || errno == ENOENT;
        if (!vacant && (!wanted || submodule_is_checked_out(place)))
            host_say(host, SAY_WARNING, "%s is taken, so the submodule that was there stays in %s",
                     place, shelved);
        else if (!(vacant || clear_place(host, place, shelf, error)) ||
                 !move(shelved, place, error))
            return FALSE;
    }
    rmdir(shelf);
    return TRUE;
}

void shelf_explain(Git git, GString *steps) {
    g_autofree char *shelf = find_shelf(git, NULL);
    g_autoptr(GPtrArray) names = shelf ? file_list(shelf) : strings_new();
    EACH (char, name, names) {
        g_autofree char *shelved = g_build_filename(shelf, name, NULL);
        g_autofree char *place = place_of(git, name);
        g_autofree char *from = text_shell_quote(shelved);
        g_autofree char *to = text_shell_quote(place);
        g_string_append_printf(steps, "\n  mv -T %s %s", from, to);
    }
}
