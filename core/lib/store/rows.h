/* Records as a store plugin sees them, kept beyond the call that gave them. */
#pragma once

#include <forge/plugin.h>
#include <glib.h>

/* One block, for g_free(). */
forge_record *row_copy(const forge_record *row);
/* An array that owns such copies. */
static inline GPtrArray *rows_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}
/* Whether a store must give the row for the query. */
gboolean row_matches(const forge_record *row, const forge_query *query);
