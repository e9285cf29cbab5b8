#include "workspace/submodules.h"

#include "base/file.h"
#include "base/list.h"

#include <string.h>

#define GITLINK_MODE "160000 "

static gboolean has_file(const char *dir, const char *path, const char *name) {
    g_autofree char *full = g_build_filename(dir, path, name, NULL);
    return file_exists(full);
}

GPtrArray *submodules_list(Git git, GError **error) {
    g_autoptr(GPtrArray) paths = strings_new();
    if (!has_file(git.dir, ".", ".gitmodules"))
        return g_steal_pointer(&paths);
    g_autoptr(GPtrArray) entries = git_fields(git, ARGS("ls-files", "-z", "--stage"), error);
    if (!entries)
        return NULL;
    EACH (char, entry, entries)
        if (g_str_has_prefix(entry, GITLINK_MODE))
            g_ptr_array_add(paths, g_strdup(strchr(entry, '\t') + 1));
    return g_steal_pointer(&paths);
}

GPtrArray *submodules_lacking(Git git, const char *commit, GError **error) {
    g_autoptr(GPtrArray) paths = submodules_list(git, error);
    for (guint i = paths ? paths->len : 0; i--;) {
        g_autofree char *entry =
            git_line(git, ARGS("ls-tree", commit, "--", paths->pdata[i]), error);
        if (!entry)
            return NULL;
        if (g_str_has_prefix(entry, GITLINK_MODE))
            g_ptr_array_remove_index(paths, i);
    }
    return g_steal_pointer(&paths);
}

gboolean submodule_is_checked_out(const char *folder) {
    return has_file(folder, ".", ".git");
}

gboolean submodules_visit(Git git, SubmoduleVisitor visit, void *user, GError **error) {
    g_autoptr(GPtrArray) paths = submodules_list(git, error);
    if (!paths)
        return FALSE;
    EACH (char, path, paths) {
        if (!has_file(git.dir, path, ".git"))
            continue;
        g_autofree char *entry = g_strconcat(":0:", path, NULL);
        g_autofree char *commit = git_line(git, ARGS("rev-parse", entry), error);
        g_autofree char *folder = g_build_filename(git.dir, path, NULL);
        Git inner = git_in(git, folder);
        if (!commit || !visit(inner, commit, user, error) ||
            !submodules_visit(inner, visit, user, error))
            return FALSE;
    }
    return TRUE;
}

/* The git folder of the user's clone of a submodule, or NULL if there is none. */
static char *find_clone(Git user, const char *name, const char *path) {
    /* A linked worktree has clones of its own, or else those of the main one serve. */
    char *(*const folders[])(Git, GError **) = {git_folder, git_common_folder};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = folders[i](user, NULL);
        g_autofree char *clone = folder ? g_build_filename(folder, "modules", name, NULL) : NULL;
        if (clone && has_file(clone, ".", "HEAD"))
            return g_steal_pointer(&clone);
    }
    return has_file(user.dir, path, ".git") ? g_build_filename(user.dir, path, NULL) : NULL;
}

static gboolean follow_one(Host *host, Git tree, Git user, const char *name, const char *path,
                           GError **error) {
    g_autofree char *clone = find_clone(user, name, path);
    if (!clone) {
        g_autofree char *warning =
            g_strdup_printf("submodule %s stays empty: it was never cloned in %s", path, user.dir);
        host_warn_once(host, warning);
        return TRUE;
    }
    /* git clones into no folder that has files, such as those of a commit without the submodule. */
    g_autofree char *inner = g_build_filename(tree.dir, path, NULL);
    if (!submodule_is_checked_out(inner) && !file_remove_tree(inner, error))
        return FALSE;
    /* Given on the command line, these leave the user's .git/config as it is. */
    g_autofree char *url = g_strdup_printf("submodule.%s.url=%s", name, clone);
    g_autofree char *active = g_strdup_printf("submodule.%s.active=true", name);
    if (!git_do(tree,
                ARGS("-c", "protocol.file.allow=always", "-c", url, "-c", active, "submodule",
                     "update", "--quiet", "--checkout", "--force", "--no-recommend-shallow", "--",
                     path),
                error))
        return FALSE;
    g_autofree char *users =
        has_file(user.dir, path, ".git") ? g_build_filename(user.dir, path, NULL) : g_strdup(clone);
    return submodules_follow(host, git_in(tree, inner), users, error);
}

gboolean submodules_follow(Host *host, Git tree, const char *user_dir, GError **error) {
    g_autoptr(GPtrArray) paths = submodules_list(tree, error);
    if (!paths || !paths->len)
        return paths != NULL;
    g_autoptr(GPtrArray) settings =
        git_fields(tree, ARGS("config", "-z", "--file", ".gitmodules", "--list"), error);
    if (!settings)
        return FALSE;
    EACH (char, setting, settings) {
        char *end = strstr(setting, ".path\n");
        if (!end || !g_str_has_prefix(setting, "submodule."))
            continue;
        *end = '\0';
        const char *path = end + strlen(".path\n");
        if (strings_contain(paths, path) &&
            !follow_one(host, tree, git_in(tree, user_dir), setting + strlen("submodule."), path,
                        error))
            return FALSE;
    }
    return TRUE;
}
