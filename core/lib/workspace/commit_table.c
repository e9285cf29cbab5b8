#include "workspace/commit_table.h"

#include <string.h>

/* The Python tool stored hashes of this many digits or more. */
enum { SHORT_HASH = 7 };

static guint hash_start(gconstpointer id) {
    guint hash = 0;
    for (const char *digit = id; *digit && digit < (const char *)id + SHORT_HASH; digit++)
        hash = hash * 16 + (guint)g_ascii_xdigit_value(*digit);
    return hash;
}

static gboolean same_commit(gconstpointer a, gconstpointer b) {
    size_t shorter = MIN(strlen(a), strlen(b));
    return strncmp(a, b, MAX(shorter, SHORT_HASH)) == 0;
}

GHashTable *commit_table_new(void) {
    return g_hash_table_new(hash_start, same_commit);
}
