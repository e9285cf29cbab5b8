/* Copies a file of the far side to this machine. It comes through the agent, since artifacts are
 * many and each start of rsync costs as much as a dozen small files. */
#include "board.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *target;
    char *draft; /* NULL until the file begins to arrive. */
    FILE *file;
    GString *about; /* The line before the file. */
    gboolean begun;
    int cause;       /* An errno, or zero. */
    GPtrArray *made; /* The folders that were created for it. */
} Arrival;

static void arrival_clear(Arrival *arrival) {
    if (arrival->file)
        (void)fclose(arrival->file);
    if (arrival->draft)
        unlink(arrival->draft);
    g_free(arrival->draft);
    g_string_free(arrival->about, TRUE);
    g_ptr_array_unref(arrival->made);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arrival, arrival_clear)

static gboolean make_parent(Arrival *arrival, const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(folder, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!make_parent(arrival, folder) || (mkdir(folder, 0777) != 0 && errno != EEXIST))
        return FALSE;
    g_ptr_array_add(arrival->made, g_steal_pointer(&folder));
    return TRUE;
}

static void begin(Arrival *arrival) {
    g_autofree char *folder = g_path_get_dirname(arrival->target);
    int mode = (int)(strtol(arrival->about->str, NULL, 8) & 0777) | S_IRUSR | S_IWUSR;
    arrival->begun = TRUE;
    arrival->draft = g_build_filename(folder, ARRIVING "XXXXXX", NULL);
    int fd = make_parent(arrival, arrival->target)
                 ? g_mkstemp_full(arrival->draft, O_WRONLY | O_CLOEXEC, mode)
                 : -1;
    if (fd < 0 || !(arrival->file = fdopen(fd, "w")))
        arrival->cause = errno;
}

static void receive(void *user, forge_stream stream, const char *data, size_t length) {
    Arrival *arrival = user;
    for (; stream == FORGE_STDOUT && length && !arrival->begun; data++, length--)
        if (*data == '\n')
            begin(arrival);
        else
            g_string_append_c(arrival->about, *data);
    if (stream == FORGE_STDOUT && !arrival->cause && length &&
        fwrite(data, 1, length, arrival->file) != length)
        arrival->cause = errno;
}

static Imprint imprint_of(const Arrival *arrival) {
    const char *about = arrival->about->str + strcspn(arrival->about->str, " ");
    about += *about == ' ';
    return imprint_read(&about);
}

/* The copy is as old as the file, by this machine's clock. `now` is the far side's time. */
static gboolean put_in_place(Arrival *arrival, gint64 now, GError **error) {
    gint64 time = MAX(g_get_real_time() * 1000 - MAX(now - imprint_of(arrival).time, 0), 0);
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {(time_t)(time / NANOSECONDS), (long)(time % NANOSECONDS)}};
    if (!arrival->cause && !arrival->file)
        arrival->cause = EPROTO;
    if (!arrival->cause && (fclose(g_steal_pointer(&arrival->file)) != 0 ||
                            utimensat(AT_FDCWD, arrival->draft, times, 0) != 0 ||
                            rename(arrival->draft, arrival->target) != 0))
        arrival->cause = errno;
    return !arrival->cause ||
           unavailable(error, "cannot write %s: %s", arrival->target, g_strerror(arrival->cause));
}

/* Noted, so that the next sync does not send it back. */
static gboolean note(Board *board, const char *root, const char *path, Imprint remote,
                     gboolean foreign, GError **error) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return TRUE;
    Entry entry = entry_of_local(&status);
    entry.fetched = TRUE;
    entry.foreign = foreign;
    entry.remote = remote;
    return manifest_add(board->manifest, board->state, path_inside(root, path), &entry, error);
}

static gboolean put_in_tree(Board *board, const char *root, Arrival *arrival, gint64 now,
                            GError **error) {
    Imprint remote = imprint_of(arrival);
    board_outwait(board, remote.time, now);
    int lock = manifest_lock(board->ctx, board->state, error);
    gboolean foreign = access(arrival->target, F_OK) != 0 ||
                       board_owns_copy(board, path_inside(root, arrival->target));
    gboolean put = lock >= 0 && put_in_place(arrival, now, error) &&
                   note(board, root, arrival->target, remote, foreign, error);
    for (guint i = 0; put && i < arrival->made->len; i++)
        put = note(board, root, arrival->made->pdata[i], (Imprint){0}, TRUE, error);
    if (lock >= 0)
        close(lock);
    return put;
}

/* The path with the links among its folders resolved, as far as those exist. */
static char *resolve_folders(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(folder, NULL);
    if (!real)
        real = resolve_folders(folder);
    return g_build_filename(real, strrchr(path, '/') + 1, NULL);
}

/* How the far side's file looked when it was last the same as `target`, or "". A file that is
 * still so is not copied, which also spares an edit that the user has made meanwhile. */
static char *known_state(const Board *board, const char *relative, const char *target) {
    const Entry *known = relative ? g_hash_table_lookup(board->manifest->entries, relative) : NULL;
    if (!known || known->kind != 'f' || access(target, F_OK) != 0)
        return g_strdup("");
    return g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GINT64_FORMAT ".%09d",
                           known->remote.inode, known->remote.bytes,
                           known->remote.time / NANOSECONDS,
                           (int)(known->remote.time % NANOSECONDS));
}

char *board_fetch(Board *board, const char *path, GError **error) {
    const char *mirrored = board->manifest ? path_inside(board->tree, path) : NULL;
    g_autofree char *root = realpath(board->place->root, NULL);
    g_autofree char *local = mirrored ? g_build_filename(board->place->root, mirrored, NULL) : NULL;
    g_autofree char *target = local && root ? resolve_folders(local) : NULL;
    /* A link is not replaced, and nothing is written through one that leaves the tree. */
    const char *relative =
        target && !g_file_test(target, G_FILE_TEST_IS_SYMLINK) ? path_inside(root, target) : NULL;
    if (!relative) {
        g_autofree char *plain = g_canonicalize_filename(path, "/");
        g_free(local);
        local = g_strdup_printf("%s/fetched-%zu%s", board->state, board->place->worker, plain);
    }
    g_autofree char *known = known_state(board, relative, target);
    g_autoptr(GString) request = request_new(WORDS("forge_fetch", path, known));
    g_auto(Arrival) arrival = {
        .target = relative ? target : local, .about = g_string_new(NULL), .made = words_new()};
    Agent *agent = crew_agent(&board->crew, NULL, error);
    gboolean fetched = agent &&
                       agent_ask_for(agent, request, &(Audience){&arrival, receive, NULL}, error) &&
                       (agent_said(agent, "same") ||
                        (relative ? put_in_tree(board, root, &arrival, board_time(agent), error)
                                  : put_in_place(&arrival, board_time(agent), error)));
    return fetched ? g_steal_pointer(&local) : NULL;
}
