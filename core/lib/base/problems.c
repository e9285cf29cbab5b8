#include "base/problems.h"

#include "base/error.h"
#include "base/list.h"

enum { MOST_SHOWN = 100, LONGEST_MESSAGE = 4000 };

Problems *problems_new(const char *file) {
    Problems *problems = g_new(Problems, 1);
    *problems = (Problems){g_strdup(file), g_hash_table_new(NULL, NULL), strings_new()};
    return problems;
}

void problems_free(Problems *problems) {
    g_free(problems->file);
    g_hash_table_unref(problems->lines);
    g_ptr_array_unref(problems->messages);
    g_free(problems);
}

gboolean problems_are_full(const Problems *problems) {
    return problems->messages->len >= MOST_SHOWN;
}

/* The place is at the start and the cause at the end, with a huge value between them. */
static void shorten(GString *message) {
    const char *from = g_utf8_find_next_char(message->str + LONGEST_MESSAGE / 8, NULL);
    const char *to = g_utf8_find_next_char(message->str + message->len - LONGEST_MESSAGE / 8, NULL);
    gssize at = from - message->str;
    g_string_insert(g_string_erase(message, at, to - from), at, " ... ");
}

void problems_add(Problems *problems, const cJSON *node, const char *path, const char *format,
                  ...) {
    if (problems_are_full(problems))
        return;
    FORMAT_ARGUMENTS(what, format);
    g_autoptr(GString) message = g_string_new(problems->file);
    guint line = GPOINTER_TO_UINT(g_hash_table_lookup(problems->lines, node));
    if (line)
        g_string_append_printf(message, ":%u", line);
    g_string_append_printf(message, "%s%s%s%s", message->len ? ": " : "", path, *path ? ": " : "",
                           what);
    if (message->len > LONGEST_MESSAGE)
        shorten(message);
    if (!strings_contain(problems->messages, message->str))
        g_ptr_array_add(problems->messages, g_strdup(message->str));
}

gboolean problems_limit(Problems *problems, const cJSON *node, const char *path, size_t count,
                        size_t limit, const char *what) {
    if (count > limit)
        problems_add(problems, node, path, "more than the limit of %zu %s", limit, what);
    return count <= limit;
}

void problems_take(Problems *problems, Problems *other) {
    while (other->messages->len && problems->messages->len < MOST_SHOWN)
        g_ptr_array_add(problems->messages, g_ptr_array_steal_index(other->messages, 0));
}

gboolean problems_check(const Problems *problems, GError **error) {
    guint count = problems->messages->len;
    if (count == 0)
        return TRUE;
    g_autofree char *lines = g_strjoinv("\n  ", (char **)strings_view(problems->messages));
    if (count == 1)
        return fail(error, ERROR_USAGE, "%s", lines);
    return fail(error, ERROR_USAGE, "%s%u problems:\n  %s", count == MOST_SHOWN ? "the first " : "",
                count, lines);
}

char *key_path(const char *path, const char *key) {
    return g_strconcat(path, *path ? "." : "", key, NULL);
}

gboolean key_is_comment(const char *key) {
    return *key == '_' || *key == '$';
}
