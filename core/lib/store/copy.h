/* Copies a repository's history from one store to another, byte for byte. */
#pragma once

#include "store/store.h"

typedef struct {
    guint copied;
    guint present;     /* The target had them already. */
    guint damaged;     /* In the source. */
    guint refused;     /* By the target. */
    guint conflicting; /* The target has another document under the same id, which stays. */
} CopyCounts;

/* Each record that is left behind is named and counted, and is no failure. After a failure,
 * `counts` tells how far it came. */
gboolean store_copy(Store *from, Store *to, const char *repo, CopyCounts *counts, GError **error);
