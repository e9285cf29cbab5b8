/* Expands a definition into one case for each combination of its matrix. */
#pragma once

#include "cases.h"

/* Takes `id` and `values`, and returns whether to go on. */
typedef gboolean (*CaseSink)(const Definition *definition, char *id, GPtrArray *values, void *user);

/* How many cases an entry of `cases` gives, or G_MAXUINT if that is more. */
guint64 matrix_count(const cJSON *node);
/* Values that are not in the document go into `texts`. Mistakes go to the definition's problems. */
void matrix_expand(const Definition *definition, GStringChunk *texts, CaseSink add, void *user);
