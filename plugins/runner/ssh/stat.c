/* Lists the files that a glob finds on the far side. */
#include "board.h"

#include <string.h>

/* Appends the glob as a word for bash to expand: only its wildcards stay unquoted. */
static void add_glob(GString *request, const char *pattern) {
    g_string_append_c(request, ' ');
    for (const char *c = pattern; *c; c++) {
        gboolean escaped = *c == '\\' && c[1];
        c += escaped;
        if (g_ascii_isalnum(*c) || (!escaped && strchr("*?[]!^-:/._", *c)))
            g_string_append_c(request, *c);
        else
            request_add_byte(request, *c);
    }
}

/* No wildcard matches a slash, so the match has as many parts as the pattern. */
static char *match_of(const char *pattern, const char *path) {
    const char *end = path;
    for (const char *c = pattern; *c; c++)
        if (*c == '/' && c[1] && c[1] != '/') {
            end += strspn(end, "/");
            end += strcspn(end, "/");
        }
    return g_strndup(path, (size_t)(end - path));
}

/* A file that forge sent is as old as it is here, whatever the far clock makes of its time. */
static const Entry *as_sent(const Board *board, const char *path, const Imprint *imprint) {
    const char *relative = board->manifest ? path_inside(board->tree, path) : NULL;
    const Entry *known = relative ? g_hash_table_lookup(board->manifest->entries, relative) : NULL;
    return known && !known->fetched && imprint_equal(&known->remote, imprint) ? known : NULL;
}

gboolean board_stat(Board *board, const char *pattern, forge_file_fn each, void *user,
                    GError **error) {
    g_autoptr(GString) request = g_string_new("forge_list");
    g_autoptr(GString) listing = g_string_new(NULL);
    add_glob(request, pattern);
    const Agent *agent = board_ask(board, request, listing, error);
    if (!agent)
        return FALSE;
    gint64 now = board_time(agent);
    size_t offset = 0;
    for (const char *path; (path = record_next(listing->str, listing->len, &offset));) {
        Imprint imprint = imprint_read(&path);
        const guint64 parts[] = {imprint.inode, imprint.bytes, (guint64)imprint.time,
                                 (guint64)time_read(&path)};
        const Entry *sent = as_sent(board, path, &imprint);
        gint64 age = sent ? g_get_real_time() * 1000 - sent->written : now - imprint.time;
        g_autofree char *match = match_of(pattern, path);
        board_outwait(board, imprint.time, now);
        each(user, &(forge_file){sizeof(forge_file), path, match, imprint.bytes,
                                 digest_of(parts, G_N_ELEMENTS(parts)), (double)age / NANOSECONDS});
    }
    return TRUE;
}
