#include "workspace/commit_table.h"

#include <string.h>

/* The Python tool stored hashes of this many digits or more. */
enum { SHORT_HASH = 7 };

static guint hash_start(gconstpointer id) {
    char start[SHORT_HASH + 1];
    g_strlcpy(start, id, sizeof start);
    return g_str_hash(start);
}

static gboolean same_commit(gconstpointer a, gconstpointer b) {
    size_t shorter = MIN(strlen(a), strlen(b));
    return strncmp(a, b, MAX(shorter, SHORT_HASH)) == 0;
}

GHashTable *commit_table_new(void) {
    return g_hash_table_new(hash_start, same_commit);
}
