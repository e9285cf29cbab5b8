#include "workspace/debris.h"

#include "base/file.h"
#include "base/list.h"
#include "host/files.h"
#include "workspace/submodules.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The fields of a line of `git status --porcelain=v2`, and of `git diff-tree --raw`. */
enum { STATUS_CHANGE = 1, STATUS_KIND, STATUS_INDEX_ID = 7, STATUS_PATH, STATUS_FIELDS };
enum { DIFF_OLD_MODE, DIFF_NEW_MODE, DIFF_OLD_ID, DIFF_NEW_ID };
enum { SHA1_DIGITS = 40, LIVE_LOCK_MICROSECONDS = 200 * 1000 };

void debris_clear(Debris *debris) {
    g_clear_pointer(&debris->untracked, g_ptr_array_unref);
}

static gboolean is_null_id(const char *id) {
    return !id[strspn(id, "0")];
}

/* Adds to `versions`, which has the object ids of each path that a move changes. */
static gboolean add_versions(Git git, const char *commit, GHashTable *versions, GError **error) {
    g_autoptr(GPtrArray) fields = git_fields(
        git, ARGS("diff-tree", "-r", "-z", "--ignore-submodules=none", "HEAD", commit, "--"),
        error);
    for (guint i = 0; fields && i + 1 < fields->len; i += 2) {
        g_auto(GStrv) words = g_strsplit(fields->pdata[i], " ", -1);
        GPtrArray *ids = g_hash_table_lookup(versions, fields->pdata[i + 1]);
        if (!ids)
            g_hash_table_insert(versions, g_strdup(fields->pdata[i + 1]), ids = strings_new());
        for (size_t side = DIFF_OLD_ID; side <= DIFF_NEW_ID; side++)
            if (!is_null_id(words[side]) && !strings_contain(ids, words[side]))
                g_ptr_array_add(ids, g_strdup(words[side]));
    }
    return fields != NULL;
}

/* What git would store for a file or a link. NULL if it cannot be read. */
static GBytes *read_content(Git git, const char *name, mode_t mode) {
    g_autofree char *path = g_build_filename(git.dir, name, NULL);
    char *target = S_ISLNK(mode) ? g_file_read_link(path, NULL) : NULL;
    if (target)
        return g_bytes_new_take(target, strlen(target));
    g_autoptr(GMappedFile) file = S_ISREG(mode) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

static gboolean is_one_of(const char *data, size_t size, GPtrArray *ids) {
    g_autoptr(GChecksum) sum =
        g_checksum_new(strlen(ids->pdata[0]) == SHA1_DIGITS ? G_CHECKSUM_SHA1 : G_CHECKSUM_SHA256);
    g_autofree char *header = g_strdup_printf("blob %zu", size);
    g_checksum_update(sum, (const guchar *)header, (gssize)strlen(header) + 1);
    g_checksum_update(sum, (const guchar *)data, (gssize)size);
    return strings_contain(ids, g_checksum_get_string(sum));
}

static gboolean holds_a_version(Git git, const char *name, mode_t mode, GPtrArray *ids) {
    g_autoptr(GBytes) content = read_content(git, name, mode);
    gsize size = 0;
    const char *data = content ? g_bytes_get_data(content, &size) : NULL;
    if (!content || !size || is_one_of(data, size, ids))
        return content != NULL;
    /* The slow way, for a file that was cut short or that a filter converts. */
    g_autofree char *option = g_strconcat("--path=", name, NULL);
    EACH (char, id, ids) {
        g_autoptr(GString) whole = git_output(git, ARGS("cat-file", "--filters", option, id), NULL);
        if (whole && whole->len >= size && memcmp(whole->str, data, size) == 0)
            return TRUE;
    }
    return FALSE;
}

/* Whether a move turns the file into a folder. */
static gboolean has_paths_below(GHashTable *versions, const char *folder) {
    g_autoptr(GPtrArray) names = string_map_keys(versions);
    EACH (char, name, names)
        if (path_below(folder, name) && *path_below(folder, name))
            return TRUE;
    return FALSE;
}

static gboolean is_explained(Git git, char **status, GHashTable *versions) {
    const char *name = status[STATUS_PATH], *staged = status[STATUS_INDEX_ID];
    GPtrArray *ids = g_hash_table_lookup(versions, name);
    if (!ids || !(is_null_id(staged) || strings_contain(ids, staged)))
        return FALSE;
    mode_t mode = file_mode_below(git.dir, name);
    if (S_ISDIR(mode))
        return *status[STATUS_KIND] == 'S' || has_paths_below(versions, name);
    return !mode || holds_a_version(git, name, mode, ids);
}

/* Another commit may have plain files where there is a submodule now. */
static gboolean is_in_submodule(Git git, const char *name) {
    g_autofree char *path = g_build_filename(git.dir, name, NULL);
    for (char *slash; (slash = strrchr(path + strlen(git.dir) + 1, '/'));) {
        *slash = '\0';
        if (submodule_is_checked_out(path))
            return TRUE;
    }
    return FALSE;
}

gboolean debris_find(Git git, GPtrArray *commits, Debris *debris, GError **error) {
    *debris = (Debris){.untracked = strings_new()};
    g_autoptr(GHashTable) versions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    EACH (char, commit, commits)
        if (!add_versions(git, commit, versions, error))
            return FALSE;
    g_autoptr(GPtrArray) entries =
        git_fields(git,
                   ARGS("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=no",
                        "--ignore-submodules=dirty"),
                   error);
    g_autoptr(GHashTable) tracked = entries ? git_tracked(git, error) : NULL;
    if (!tracked)
        return FALSE;
    EACH (char, entry, entries) {
        g_auto(GStrv) status = g_strsplit(entry, " ", STATUS_FIELDS);
        /* A submodule's own files and HEAD are looked at there. */
        if (*entry == '#' || (*status[STATUS_KIND] == 'S' && *status[STATUS_CHANGE] == '.'))
            continue;
        debris->tracked = TRUE;
        debris->foreign = debris->foreign || *entry != '1' || !is_explained(git, status, versions);
    }
    g_autoptr(GPtrArray) names = string_map_keys(versions);
    EACH (char, name, names)
        if (!g_hash_table_contains(tracked, name) &&
            holds_a_version(git, name, file_mode_below(git.dir, name),
                            g_hash_table_lookup(versions, name)) &&
            !is_in_submodule(git, name))
            g_ptr_array_add(debris->untracked, g_strdup(name));
    return TRUE;
}

gboolean debris_remove(Git git, const Debris *debris, GError **error) {
    EACH (char, name, debris->untracked) {
        g_autofree char *path = g_build_filename(git.dir, name, NULL);
        if (!files_remove(git.dir, path, error))
            return FALSE;
        do
            *strrchr(path, '/') = '\0';
        while (strlen(path) > strlen(git.dir) && rmdir(path) == 0);
    }
    return !(debris->tracked || debris->untracked->len) || git_reset(git, error);
}

/* As `git commit` is while its editor is open, with index.lock in place. */
static gboolean git_is_at_work(const char *dir) {
    g_autoptr(GPtrArray) pids = file_list("/proc");
    EACH (char, pid, pids) {
        g_autofree char *link = g_build_filename("/proc", pid, "cwd", NULL);
        g_autofree char *comm = g_build_filename("/proc", pid, "comm", NULL);
        g_autofree char *folder = g_file_read_link(link, NULL);
        g_autofree char *name = NULL;
        if (folder && path_below(dir, folder) && g_file_get_contents(comm, &name, NULL, NULL) &&
            g_str_equal(name, "git\n"))
            return TRUE;
    }
    return FALSE;
}

/* Keeps the path of each file with its signature. */
static void note_lock(void *locks, const forge_file *file) {
    g_hash_table_replace(locks, g_strdup(file->path), file_signature("/", file->path, FALSE));
}

gboolean debris_unlock(Git git, const char *branch, GError **error) {
    g_autofree char *own = git_folder(git, error);
    g_autofree char *common = own ? git_common_folder(git, error) : NULL;
    if (!common)
        return FALSE;
    g_autofree char *tip = g_strdup_printf("refs/heads/%s.lock", branch);
    const char *const places[][2] = {{own, "index.lock"},
                                     {own, "index.stash.*"},
                                     {own, "HEAD.lock"},
                                     {own, "ORIG_HEAD.lock"},
                                     {own, "AUTO_MERGE.lock"},
                                     {own, "MERGE_RR.lock"},
                                     {common, "refs/stash.lock"},
                                     {common, "logs/refs/stash.lock"},
                                     {common, "packed-refs.lock"},
                                     {common, "packed-refs.new"},
                                     {common, tip}};
    g_autoptr(GHashTable) locks = string_map_new();
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *folder = path_escape_glob(places[i][0]);
        g_autofree char *pattern = g_build_filename(folder, places[i][1], NULL);
        if (!files_stat(pattern, note_lock, locks, error))
            return FALSE;
    }
    if (!g_hash_table_size(locks) || git_is_at_work(git.dir))
        return TRUE;
    /* A git in another worktree holds the common locks for a moment only. */
    g_usleep(LIVE_LOCK_MICROSECONDS);
    g_autoptr(GPtrArray) paths = string_map_keys(locks);
    EACH (char, path, paths) {
        g_autofree char *now = file_signature("/", path, FALSE);
        if (g_str_equal(now, g_hash_table_lookup(locks, path)) && !file_remove_tree(path, error))
            return FALSE;
    }
    return TRUE;
}
