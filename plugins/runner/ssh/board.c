#include "board.h"

#include <string.h>

/* The longest tick of the clock that Linux gives files their times from. */
static const gint64 TICK_NANOSECONDS = NANOSECONDS / 100;

Agent *board_ask(Board *board, const GString *request, GString *out, GError **error) {
    Agent *agent = crew_agent(&board->crew, NULL, error);
    return agent && agent_ask(agent, request, out, error) ? agent : NULL;
}

gboolean board_apply(Board *board, const char *function, GPtrArray *paths, GError **error) {
    for (guint first = 0; first < paths->len; first += PATHS_AT_ONCE) {
        g_autoptr(GString) request = request_new(WORDS(function, board->tree));
        for (guint i = first; i < MIN(paths->len, first + PATHS_AT_ONCE); i++)
            request_add(request, paths->pdata[i]);
        if (!board_ask(board, request, NULL, error))
            return FALSE;
    }
    return TRUE;
}

gboolean board_is_kept(const Board *board, Agent *agent, const Manifest *manifest, gboolean *kept,
                       GError **error) {
    g_autoptr(GString) request =
        request_new(WORDS("forge_check", board->folder, manifest->generation));
    if (!agent_ask(agent, request, NULL, error))
        return FALSE;
    *kept = *manifest->generation && agent_said(agent, "kept");
    return TRUE;
}

gboolean board_check_folder(Board *board, Agent *agent, GError **error) {
    gboolean kept = TRUE;
    /* What was built there is gone with it, so to go on would fail a commit that is not at fault.
     */
    return (!board->manifest || board_is_kept(board, agent, board->manifest, &kept, error)) &&
           (kept || unavailable(error, "the folder %s on %s was removed while forge worked in it",
                                board->folder, board->host));
}

gboolean board_owns_copy(const Board *board, const char *relative) {
    const Entry *known = g_hash_table_lookup(board->manifest->entries, relative);
    g_autofree char *path = g_build_filename(board->place->root, relative, NULL);
    struct stat status;
    return known && known->foreign && known->kind == 'f' && lstat(path, &status) == 0 &&
           entry_of_local(&status).local == known->local;
}

gint64 board_time(const Agent *agent) {
    const char *time = agent_said(agent, "ok");
    return time ? time_read(&time) : 0;
}

void board_outwait(Board *board, gint64 time, gint64 now) {
    /* A time with no fraction comes from a file system that counts whole seconds. */
    gint64 wait = time + TICK_NANOSECONDS + (time % NANOSECONDS ? 0 : NANOSECONDS) - now;
    if (wait > 0 && time <= now)
        board->steady = MAX(board->steady, g_get_monotonic_time() + wait / 1000);
}

const char *path_inside(const char *folder, const char *path) {
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) != 0 || path[length] != '/' || !path[length + 1])
        return NULL;
    gboolean climbs = strstr(path + length, "/../") || g_str_has_suffix(path, "/..");
    return climbs ? NULL : path + length + 1;
}
