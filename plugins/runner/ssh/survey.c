#include "survey.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <time.h>

#define CMAKE_CACHE "CMakeCache.txt"

typedef struct {
    const Board *board;
    const char *const *excluded;
    struct stat home;
    time_t start;
    gboolean in_build; /* At or below a build folder of CMake. */
    GHashTable *entries;
} Walk;

/* A glob with a slash is of the whole path, and one without of a name at any depth. */
static gboolean is_excluded(const Walk *walk, const char *path, const char *name) {
    for (const char *const *glob = walk->excluded; *glob; glob++) {
        g_autofree char *bare =
            g_strndup(*glob, strlen(*glob) - (g_str_has_suffix(*glob, "/") ? 1 : 0));
        if (fnmatch(bare + (*bare == '/'), strchr(bare, '/') ? path : name, FNM_PATHNAME) == 0)
            return TRUE;
    }
    /* CMake refuses a cache from another folder, and its objects may be for another processor. */
    return (walk->in_build && g_strv_contains(WORDS(CMAKE_CACHE, "CMakeFiles"), name)) ||
           g_strv_contains(WORDS(".", "..", ".git"), name) || g_str_has_prefix(name, ARRIVING);
}

static gboolean walk_folder(Walk *walk, const char *relative, GError **error);

static gboolean visit(Walk *walk, int folder, const char *path, const char *name, GError **error) {
    struct stat status;
    if (is_excluded(walk, path, name) || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        (status.st_ino == walk->home.st_ino && status.st_dev == walk->home.st_dev))
        return TRUE;
    Entry entry = entry_of_local(&status);
    /* Where times count whole seconds, a file that is this new could change again unseen. */
    if (entry.kind == 'f' && !status.st_ctim.tv_nsec && status.st_mtime >= walk->start - 1)
        entry.local = 0;
    if (entry.kind)
        entries_set(walk->entries, path, &entry);
    return entry.kind != 'd' || walk_folder(walk, path, error);
}

static gboolean walk_folder(Walk *walk, const char *relative, GError **error) {
    g_autofree char *path = g_build_filename(walk->board->place->root, relative, NULL);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || unavailable(error, "cannot read %s: %s; name it in exclude", path,
                                              g_strerror(errno));
    gboolean walked = TRUE, outer = walk->in_build;
    walk->in_build |= faccessat(dirfd(folder), CMAKE_CACHE, F_OK, 0) == 0 &&
                      faccessat(dirfd(folder), "CMakeFiles", F_OK, 0) == 0;
    for (const struct dirent *item; walked && (item = readdir(folder));) {
        g_autofree char *inner = g_strconcat(relative, *relative ? "/" : "", item->d_name, NULL);
        walked = visit(walk, dirfd(folder), inner, item->d_name, error);
    }
    walk->in_build = outer;
    closedir(folder);
    return walked;
}

GHashTable *survey_local(const Board *board, GError **error) {
    forge_context *ctx = board->ctx;
    g_autoptr(GHashTable) entries = entries_new();
    Walk walk = {.board = board,
                 .excluded = ctx->list(ctx, "exclude"),
                 .start = time(NULL),
                 .entries = entries};
    stat(ctx->home, &walk.home);
    return walk_folder(&walk, "", error) ? g_steal_pointer(&entries) : NULL;
}

GHashTable *survey_remote(Board *board, GPtrArray *wanted, gint64 *now, GError **error) {
    g_autoptr(GString) request = request_new(WORDS("forge_survey", board->tree));
    for (guint i = 0; wanted && wanted->len <= PATHS_AT_ONCE && i < wanted->len; i++) {
        g_autofree char *path = g_strconcat("./", wanted->pdata[i], NULL);
        request_add(request, path);
    }
    g_autoptr(GString) listing = g_string_new(NULL);
    const Agent *agent = board_ask(board, request, listing, error);
    if (!agent)
        return NULL;
    *now = board_time(agent);
    GHashTable *entries = entries_new();
    size_t offset = 0;
    for (const char *record; (record = record_next(listing->str, listing->len, &offset));) {
        Entry entry = {.kind = *record};
        record += strnlen(record, 2);
        entry.remote = imprint_read(&record);
        entries_set(entries, record + strnlen(record, strlen("./")), &entry);
    }
    return entries;
}

GHashTable *survey_tracked(Board *board) {
    if (board->tracked)
        return board->tracked;
    g_autoptr(GString) listing = g_string_new(NULL);
    remote_call(board->ctx,
                WORDS("git", "-C", board->place->root, "ls-files", "-z", "--recurse-submodules"),
                WORDS("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"), listing, NULL);
    GHashTable *tracked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t offset = 0;
    for (const char *path; (path = record_next(listing->str, listing->len, &offset));)
        g_hash_table_add(tracked, g_strdup(path));
    return board->tracked = tracked;
}
