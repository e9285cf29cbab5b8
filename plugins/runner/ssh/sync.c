/* Brings the mirror up to date. forge decides what to send and to remove, from the manifest and a
 * listing of each side; rsync only carries files, and runs only if there are some. */
#include "dating.h"
#include "survey.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

extern const char rsh_script[];

enum { RSYNC_VANISHED = 24 };

typedef struct {
    Board *board;
    Manifest *manifest;
    GHashTable *local, *remote;
    gint64 now, lead;       /* The time there, and how far that is ahead of ours. */
    gint64 since;           /* When the last sync began, or zero. */
    GPtrArray *gone, *sent; /* Paths. */
    gboolean noted;         /* The manifest must be written anew. */
} Sync;

static void sync_clear(Sync *sync) {
    g_clear_pointer(&sync->manifest, manifest_free);
    g_clear_pointer(&sync->local, g_hash_table_unref);
    g_clear_pointer(&sync->remote, g_hash_table_unref);
    g_ptr_array_unref(sync->gone);
    g_ptr_array_unref(sync->sent);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sync, sync_clear)

/* A folder of which nothing is remembered may hold any old file, so it is emptied. */
static gboolean claim(Sync *sync, GError **error) {
    Board *board = sync->board;
    Agent *agent = crew_agent(&board->crew, NULL, error);
    gboolean kept = FALSE;
    if (!agent || !board_check_folder(board, agent, error))
        return FALSE;
    if (board->manifest && g_str_equal(board->manifest->generation, sync->manifest->generation))
        return TRUE;
    if (!board_is_kept(board, agent, sync->manifest, &kept, error) || kept)
        return kept;
    if (*sync->manifest->generation)
        board->ctx->note(board->ctx, "%s no longer has %s, nor what was built there", board->host,
                         board->folder);
    g_free(sync->manifest->generation);
    sync->manifest->generation = remote_random_id();
    g_hash_table_remove_all(sync->manifest->entries);
    sync->noted = TRUE;
    sync->since = 0;
    g_autoptr(GString) request =
        request_new(WORDS("forge_claim", board->folder, sync->manifest->generation));
    return agent_ask(agent, request, NULL, error);
}

static void find_gone(gpointer path, gpointer data, gpointer user) {
    const Entry *known = data;
    Sync *sync = user;
    const Entry *here = g_hash_table_lookup(sync->local, path);
    if (here && here->kind == known->kind)
        return;
    /* What was fetched into an excluded folder is in no listing. */
    g_autofree char *full = g_build_filename(sync->board->place->root, path, NULL);
    if (here || !known->fetched || access(full, F_OK) != 0)
        g_ptr_array_add(sync->gone, g_strdup(path));
}

/* What a step did to a file lasts for its task. After that a source is put right, as a checkout
 * would; any other file that it rewrote is its output, and newer than the copy here. */
static gboolean needs_mending(Sync *sync, const char *path, const Entry *known) {
    if (sync->board->mid_task)
        return FALSE;
    const Entry *there = g_hash_table_lookup(sync->remote, path);
    if (there && there->kind == known->kind &&
        (known->kind == 'd' || imprint_equal(&there->remote, &known->remote)))
        return FALSE;
    if (!there && !known->fetched)
        return TRUE;
    return g_hash_table_contains(survey_tracked(sync->board), path);
}

static void find_unsent(gpointer path, gpointer data, gpointer user) {
    const Entry *here = data;
    Sync *sync = user;
    const Entry *known = g_hash_table_lookup(sync->manifest->entries, path);
    if (!known || known->kind != here->kind || known->local != here->local || !here->local ||
        needs_mending(sync, path, known))
        g_ptr_array_add(sync->sent, g_strdup(path));
}

static int deepest_first(gconstpointer a, gconstpointer b) {
    return strcmp(*(char *const *)b, *(char *const *)a);
}

static gboolean remove_gone(Sync *sync, GError **error) {
    g_ptr_array_sort(sync->gone, deepest_first);
    if (!board_apply(sync->board, "forge_remove", sync->gone, error))
        return FALSE;
    for (guint i = 0; i < sync->gone->len; i++)
        sync->noted |= g_hash_table_remove(sync->manifest->entries, sync->gone->pdata[i]);
    return TRUE;
}

/* rsync splits its remote shell at spaces; inside quotes, two of them stand for one. */
static void add_rsh_words(GString *shell, const char *const *words) {
    for (; *words; words++) {
        g_autoptr(GString) word = g_string_new(*words);
        g_string_replace(word, "'", "''", 0);
        g_string_append_printf(shell, " '%s'", word->str);
    }
}

static gboolean run_rsync(Board *board, const char *list, GError **error) {
    g_autofree char *mark = remote_random_id();
    g_autoptr(GPtrArray) route = connection_route(board->connection);
    g_autoptr(GString) shell = g_string_new("--rsh=sh -c");
    add_rsh_words(shell, WORDS(rsh_script, "sh", mark));
    add_rsh_words(shell, words_view(route));
    g_autofree char *tree = g_shell_quote(board->tree);
    g_autofree char *server = g_strdup_printf(
        "--rsync-path=sh -c 'echo; echo %s; cd \"$0\" && exec rsync \"$@\"' %s", mark, tree);
    g_autofree char *files = g_strconcat("--files-from=", list, NULL);
    g_autofree char *source = g_strconcat(board->place->root, "/", NULL);
    g_autoptr(GString) printed = g_string_new(NULL);
    /* The route has the host, so what rsync takes for one is the remote command's first word. */
    int status = remote_call(board->ctx,
                             WORDS("rsync", "--links", "--perms", "--times", "--omit-dir-times",
                                   "--ignore-times", "--force", "--ignore-missing-args", "--from0",
                                   files, shell->str, server, source, "env:."),
                             connection_unset(), NULL, printed);
    g_autofree char *complaint = remote_complaint(printed);
    return status == 0 || status == RSYNC_VANISHED ||
           unavailable(error, "cannot copy %s to %s%s", board->place->root, board->host, complaint);
}

/* With no `listing` the files are noted as on their way, for a sync that is cut short. */
static gboolean note_sent(Sync *sync, GHashTable *listing, GError **error) {
    Board *board = sync->board;
    gboolean few = sync->sent->len <= PATHS_AT_ONCE;
    for (guint i = 0; i < sync->sent->len; i++) {
        const char *path = sync->sent->pdata[i];
        const Entry *there = listing ? g_hash_table_lookup(listing, path) : NULL;
        Entry entry = *(const Entry *)g_hash_table_lookup(sync->local, path);
        entry.local = there ? entry.local : 0;
        entry.remote = there ? there->remote : (Imprint){0};
        if (there && there->kind == 'f')
            board_outwait(board, there->remote.time, sync->now);
        if (!few)
            entries_set(sync->manifest->entries, path, &entry);
        else if (!manifest_add(sync->manifest, board->state, path, &entry, error))
            return FALSE;
    }
    return few || manifest_save(sync->manifest, board->state, error);
}

static gboolean send_files(Sync *sync, GError **error) {
    Board *board = sync->board;
    g_autoptr(GHashTable) changed = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) contested = g_hash_table_new(g_str_hash, g_str_equal);
    Dating dating = {board,     sync->sent, sync->local, sync->remote, changed,
                     contested, sync->now,  sync->lead,  sync->since};
    dating_prepare(&dating, sync->manifest->entries);
    g_autofree char *list = g_build_filename(board->state, "sending", NULL);
    g_autoptr(GString) names = g_string_new(NULL);
    /* A line that starts with # or ; would be a comment. */
    for (guint i = 0; i < sync->sent->len; i++)
        g_string_append_printf(names, "./%s%c", (const char *)sync->sent->pdata[i], '\0');
    gboolean copied = note_sent(sync, NULL, error) &&
                      g_file_set_contents_full(list, names->str, (gssize)names->len,
                                               G_FILE_SET_CONTENTS_NONE, 0600, error) &&
                      run_rsync(board, list, error) &&
                      (!dating_is_needed(&dating) || dating_apply(&dating, error));
    unlink(list);
    g_autoptr(GHashTable) after =
        copied ? survey_remote(board, sync->sent, &sync->now, error) : NULL;
    return after && note_sent(sync, after, error);
}

static gboolean look_there(Sync *sync, GError **error) {
    if (!sync->remote) {
        sync->remote = survey_remote(sync->board, NULL, &sync->now, error);
        sync->lead = sync->now - g_get_real_time() * 1000;
    }
    return sync->remote != NULL;
}

static gboolean sync_locked(Board *board, GError **error) {
    struct timespec began;
    clock_gettime(CLOCK_REALTIME_COARSE, &began);
    g_auto(Sync) sync = {.board = board,
                         .manifest = manifest_load(board->state),
                         .since = manifest_last_sync(board->state),
                         .gone = words_new(),
                         .sent = words_new()};
    if (!claim(&sync, error) || !(sync.local = survey_local(board, error)) ||
        (!board->mid_task && !look_there(&sync, error)))
        return FALSE;
    g_hash_table_foreach(sync.manifest->entries, find_gone, &sync);
    g_hash_table_foreach(sync.local, find_unsent, &sync);
    sync.noted |= sync.manifest->records > 2 * g_hash_table_size(sync.manifest->entries);
    if (!remove_gone(&sync, error) ||
        (sync.noted && !manifest_save(sync.manifest, board->state, error)) ||
        (sync.sent->len && !(look_there(&sync, error) && send_files(&sync, error))))
        return FALSE;
    manifest_note_sync(board->state, began);
    g_clear_pointer(&board->manifest, manifest_free);
    board->manifest = g_steal_pointer(&sync.manifest);
    return TRUE;
}

gboolean board_sync(Board *board, GError **error) {
    g_clear_pointer(&board->tracked, g_hash_table_unref);
    int lock = manifest_lock(board->ctx, board->state, error);
    gboolean synced = lock >= 0 && sync_locked(board, error);
    if (lock >= 0)
        close(lock);
    return synced;
}
