/* Collects the mistakes in one input file, so that all are reported at once. */
#pragma once

#include "base/json.h"

typedef struct {
    char *file;        /* NULL for the command line. */
    GHashTable *lines; /* cJSON node to line number, where the reader knows it. */
    GPtrArray *messages;
} Problems;

Problems *problems_new(const char *file);
void problems_free(Problems *problems);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problems, problems_free)

/* `path` is the key path, such as "build.steps[0].command", or "". `node` may be NULL. */
void problems_add(Problems *problems, const cJSON *node, const char *path, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
/* Adds one, and returns FALSE, if there are more of `what` than the limit. */
gboolean problems_limit(Problems *problems, const cJSON *node, const char *path, size_t count,
                        size_t limit, const char *what);
/* Whether no more would be shown. */
gboolean problems_are_full(const Problems *problems);
/* Adds those of another file. */
void problems_take(Problems *problems, Problems *other);
/* TRUE if there are none. Otherwise one ERROR_USAGE with a line for each. */
gboolean problems_check(const Problems *problems, GError **error);

/* "path.key", or "key" at the top. */
char *key_path(const char *path, const char *key);
/* Keys that start with '_' or '$' are comments. */
gboolean key_is_comment(const char *key);
