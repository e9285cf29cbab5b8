/* Loops over GLib's pointer arrays and NULL-terminated lists. */
#pragma once

#include <glib.h>

/* EACH (Step, step, task->steps) { ... } over a GPtrArray. `break` works as in any loop. */
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a declared name.
#define EACH(Type, item, array)                                                                  \
    for (Type **item##_at = (Type **)(array)->pdata, *item = NULL;                               \
         item##_at && item##_at < (Type **)(array)->pdata + (array)->len && (item = *item##_at); \
         item##_at++)
// NOLINTEND(bugprone-macro-parentheses)

/* A NULL-terminated list of these strings. */
#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* An array that owns its strings. */
static inline GPtrArray *strings_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

/* A new array that borrows the strings of a NULL-terminated list. */
static inline GPtrArray *strings_borrow(const char *const *list) {
    GPtrArray *strings = g_ptr_array_new();
    for (; *list; list++)
        g_ptr_array_add(strings, (char *)*list);
    return strings;
}

/* A view of the array as a NULL-terminated list, valid until the array changes. It writes to the
 * array, so no other thread may be using that. */
static inline const char *const *strings_view(GPtrArray *strings) {
    g_ptr_array_add(strings, NULL);
    strings->len--;
    return (const char *const *)strings->pdata;
}

static inline gboolean strings_contain(GPtrArray *strings, const char *text) {
    return g_ptr_array_find_with_equal_func(strings, text, g_str_equal, NULL);
}

/* For g_ptr_array_copy() and g_ptr_array_extend(). */
static inline gpointer strings_copy(gconstpointer text, G_GNUC_UNUSED gpointer unused) {
    return g_strdup(text);
}

static inline int strings_compare(gconstpointer a, gconstpointer b) {
    return g_strcmp0(*(const char *const *)a, *(const char *const *)b);
}

/* A table that owns its string keys and string values. */
static inline GHashTable *string_map_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static inline void string_map_set(GHashTable *map, const char *key, const char *value) {
    g_hash_table_replace(map, g_strdup(key), g_strdup(value));
}

/* The keys, borrowed and sorted. */
static inline GPtrArray *string_map_keys(GHashTable *map) {
    GPtrArray *keys = g_ptr_array_new();
    GHashTableIter entries;
    g_hash_table_iter_init(&entries, map);
    for (gpointer key = NULL; g_hash_table_iter_next(&entries, &key, NULL);)
        g_ptr_array_add(keys, key);
    g_ptr_array_sort(keys, strings_compare);
    return keys;
}

static inline void string_map_add(GHashTable *map, GHashTable *more) {
    g_autoptr(GPtrArray) keys = string_map_keys(more);
    EACH (char, key, keys)
        string_map_set(map, key, g_hash_table_lookup(more, key));
}
