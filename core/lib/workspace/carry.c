#include "workspace/carry.h"

#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "base/text.h"
#include "host/files.h"
#include "workspace/shifts.h"
#include "workspace/submodules.h"

#include <errno.h>
#include <fcntl.h>

#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A first copy gets this time (2001), so that make rebuilds an object file that the user built. */
enum { LONG_AGO = 1000000000, MOST_LISTED = 12 };

/* Adds a file or link, or all that a folder holds. */
static void add_path(GPtrArray *files, Host *host, const char *root, const char *path) {
    const char *relative = path_below(root, path);
    struct stat status;
    if (!relative || path_below(host->home, path) || g_str_has_suffix(path, "/.git") ||
        lstat(path, &status) != 0)
        return;
    if (S_ISREG(status.st_mode) && access(path, R_OK) != 0)
        host_say(host, SAY_WARNING, "%s cannot be read, and is not copied in", path);
    else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
        g_ptr_array_add(files, g_strdup(relative + 1));
    g_autoptr(GPtrArray) names = S_ISDIR(status.st_mode) ? file_list(path) : strings_new();
    EACH (char, name, names) {
        g_autofree char *inner = g_build_filename(path, name, NULL);
        add_path(files, host, root, inner);
    }
}

static void add_matches(GPtrArray *files, Host *host, const char *root, const char *pattern) {
    glob_t matches = {0};
    guint before = files->len;
    glob(pattern, 0, NULL, &matches);
    for (size_t i = 0; i < matches.gl_pathc; i++)
        add_path(files, host, root, matches.gl_pathv[i]);
    globfree(&matches);
    if (files->len == before)
        host_say(host, SAY_WARNING, "workspace.copy: no file in the repository matches %s",
                 pattern);
}

static gboolean list_untracked(Git git, G_GNUC_UNUSED const char *commit, void *paths,
                               GError **error) {
    g_autoptr(GPtrArray) names =
        git_fields(git, ARGS("ls-files", "-z", "--others", "--exclude-standard"), error);
    if (names)
        EACH (char, name, names)
            g_ptr_array_add(paths, g_canonicalize_filename(name, git.dir));
    return names != NULL;
}

/* A CMake build folder names the checkout's sources, so a copy would build those. */
static GPtrArray *add_build_folders(GPtrArray *outputs, GPtrArray *untracked, const char *root) {
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_extend(all, outputs, strings_copy, NULL);
    EACH (char, path, untracked) {
        if (!g_str_has_suffix(path, "/CMakeCache.txt"))
            continue;
        g_autofree char *folder = g_path_get_dirname(path);
        g_ptr_array_add(all, path_escape_glob(g_str_equal(folder, root) ? path : folder));
    }
    return all;
}

GHashTable *carry_list(Host *host, Git user, const char *state_dir, GPtrArray *outputs,
                       GPtrArray *extra, GError **error) {
    g_autoptr(GPtrArray) untracked = strings_new();
    if (!list_untracked(user, NULL, untracked, error) ||
        !submodules_visit(user, list_untracked, untracked, error))
        return NULL;
    g_autoptr(GPtrArray) left_out = add_build_folders(outputs, untracked, user.dir);
    g_autoptr(GPtrArray) found = strings_new();
    EACH (char, path, untracked)
        if (!path_matches_any(left_out, path))
            add_path(found, host, user.dir, path);
    g_ptr_array_unref(shifts_take_outputs(found, user.dir, state_dir));
    guint unasked = found->len;
    EACH (char, pattern, extra)
        add_matches(found, host, user.dir, pattern);
    GHashTable *files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < found->len; i++)
        g_hash_table_replace(files, g_strdup(found->pdata[i]), GINT_TO_POINTER(i >= unasked));
    g_autoptr(GPtrArray) names = string_map_keys(files);
    g_autofree char *list = text_list(names, MOST_LISTED);
    if (names->len)
        host_say(host, SAY_INFO, "Untracked files copied in: %s", list);
    return files;
}

/* A file that the commit has put in the way wins. */
static gboolean copy_file(const char *user_dir, const char *root, const char *path, gboolean first,
                          GError **error) {
    g_autofree char *from = g_build_filename(user_dir, path, NULL);
    g_autofree char *name = g_path_get_basename(path);
    struct stat status;
    if (lstat(from, &status) != 0)
        return TRUE;
    g_autofree char *target = S_ISLNK(status.st_mode) ? g_file_read_link(from, NULL) : NULL;
    if (target && path_below(user_dir, target))
        text_replace(&target, g_strconcat(root, path_below(user_dir, target), NULL));
    g_auto(Fd) in = target ? -1 : open(from, O_RDONLY | O_CLOEXEC);
    g_auto(Fd) folder = file_open_parent(root, path, TRUE);
    if (folder < 0 || !(target ? symlinkat(target, folder, name) == 0
                               : in >= 0 && file_copy_below(in, root, path, status.st_mode)))
        return errno == ENOTDIR || errno == ELOOP || errno == EEXIST ||
               fail_errno(error, "cannot copy %s to %s", from, root);
    if (first)
        utimensat(folder, name, (struct timespec[]){{LONG_AGO, 0}, {LONG_AGO, 0}},
                  AT_SYMLINK_NOFOLLOW);
    return TRUE;
}

typedef struct {
    const char *root, *user_dir;
    gboolean refresh;
    GHashTable *tracked;
    GHashTable *earlier; /* Path to its entry in the last manifest, until it is dealt with. */
    cJSON *entries;
    GPtrArray *overruled; /* Those that a step has written there. */
    GPtrArray *due;       /* The entries of those to copy. */
} Carrier;

static gboolean is_untouched(const Carrier *carrier, const cJSON *entry) {
    g_autofree char *now = file_signature(carrier->root, entry->string, FALSE);
    return !g_hash_table_contains(carrier->tracked, entry->string) &&
           (json_is_true(entry, "due") || g_str_equal(now, json_text(entry, "copy", "")));
}

static gboolean remove_copy(const Carrier *carrier, const char *path, GError **error) {
    g_autofree char *full = g_build_filename(carrier->root, path, NULL);
    return files_remove(carrier->root, full, error);
}

static void choose(Carrier *carrier, const char *path, gboolean asked) {
    const cJSON *earlier = g_hash_table_lookup(carrier->earlier, path);
    g_hash_table_remove(carrier->earlier, path);
    if (g_hash_table_contains(carrier->tracked, path))
        return;
    g_autofree char *source = file_signature(carrier->user_dir, path, TRUE);
    g_autofree char *present = file_signature(carrier->root, path, FALSE);
    gboolean news = carrier->refresh && !g_str_equal(source, json_text(earlier, "source", ""));
    gboolean steps_own = *present && !asked && !(earlier && is_untouched(carrier, earlier));
    if (news && steps_own)
        g_ptr_array_add(carrier->overruled, (char *)path);
    if (*present && (!news || steps_own)) {
        cJSON_AddItemToObject(carrier->entries, path, cJSON_Duplicate(earlier, TRUE));
        return;
    }
    cJSON *entry = cJSON_AddObjectToObject(carrier->entries, path);
    cJSON_AddTrueToObject(entry, "due");
    g_ptr_array_add(carrier->due, entry);
}

static gboolean copy_due(const Carrier *carrier, GError **error) {
    EACH (cJSON, entry, carrier->due) {
        const char *path = entry->string;
        g_autofree char *source = file_signature(carrier->user_dir, path, TRUE);
        gboolean first = !file_mode_below(carrier->root, path);
        if (!remove_copy(carrier, path, error) ||
            !copy_file(carrier->user_dir, carrier->root, path, first, error))
            return FALSE;
        g_autofree char *copy = file_signature(carrier->root, path, FALSE);
        cJSON_DeleteItemFromObjectCaseSensitive(entry, "due");
        json_set_text(entry, "source", source);
        json_set_text(entry, "copy", copy);
    }
    return TRUE;
}

/* Finds what is due, and removes the copies that are no longer wanted. */
static gboolean choose_all(Carrier *carrier, const cJSON *earlier, GHashTable *files,
                           GError **error) {
    cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, earlier)
        g_hash_table_insert(carrier->earlier, entry->string, entry);
    g_autoptr(GPtrArray) paths = string_map_keys(files);
    EACH (char, path, paths)
        choose(carrier, path, g_hash_table_lookup(files, path) != NULL);
    cJSON_ArrayForEach (entry, earlier)
        if (g_hash_table_contains(carrier->earlier, entry->string) &&
            is_untouched(carrier, entry) && !remove_copy(carrier, entry->string, error))
            return FALSE;
    return TRUE;
}

char *carry_into(Host *host, Git tree, const char *user_dir, GHashTable *files, gboolean refresh,
                 GError **error) {
    g_autofree char *path = g_strconcat(tree.dir, ".carried.json", NULL);
    g_autoptr(cJSON) manifest = json_load_state(path, error);
    if (!manifest)
        return NULL;
    const cJSON *earlier = json_get(manifest, "files");
    if (!g_hash_table_size(files) && !(earlier && earlier->child))
        return g_strdup("");
    g_autoptr(GHashTable) tracked = git_tracked(tree, error);
    g_autoptr(GHashTable) pending = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(cJSON) entries = cJSON_CreateObject();
    g_autoptr(GPtrArray) overruled = g_ptr_array_new();
    g_autoptr(GPtrArray) due = g_ptr_array_new();
    Carrier carrier = {tree.dir, user_dir, refresh, tracked, pending, entries, overruled, due};
    if (!tracked || !choose_all(&carrier, earlier, files, error))
        return NULL;
    g_autofree char *list = text_list(overruled, MOST_LISTED);
    if (overruled->len)
        host_say(host, SAY_WARNING,
                 "not copied, since a step wrote them in the worktree; workspace.copy overrules "
                 "that: %s",
                 list);
    json_set(manifest, "files", g_steal_pointer(&entries));
    /* Saved first, so that a copy that is cut short is never taken for a step's file. */
    if (due->len &&
        !(json_save_state(path, manifest, WRITE_ATOMIC, error) && copy_due(&carrier, error)))
        return NULL;
    g_autofree char *text = json_print(carrier.entries, FALSE);
    return json_save_state(path, manifest, WRITE_ATOMIC, error) ? text_digest(text, NULL) : NULL;
}
