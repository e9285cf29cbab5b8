/* How much has been read into memory from documents. */
#pragma once

#include "base/json.h"
#include "base/limits.h"

#include <string.h>

typedef struct {
    size_t values, bytes;
} Volume;

#define VOLUME_RULE "the limit of %d values or %d MB of text"
#define VOLUME_LIMITS LIMIT_DOCUMENT_VALUES, LIMIT_EXPANDED_BYTES >> 20

static inline gboolean volume_fits(const Volume *volume) {
    return volume->values <= LIMIT_DOCUMENT_VALUES && volume->bytes <= LIMIT_EXPANDED_BYTES;
}

/* Adds the node, without its children, and returns whether all still fits. */
static inline gboolean volume_add(Volume *volume, const cJSON *node) {
    volume->values++;
    volume->bytes += (node->valuestring ? strlen(node->valuestring) : 0) +
                     (node->string ? strlen(node->string) : 0);
    return volume_fits(volume);
}
