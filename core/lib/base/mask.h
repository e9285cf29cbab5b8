/* Keeps secrets out of what forge writes. */
#pragma once

#include "base/json.h"

/* The text with the password of each URL, and the value of each password=, token= and the like,
 * replaced by "***". */
char *mask_text(const char *text);
/* Likewise for a value that stands apart from its name. */
char *mask_value(const char *name, const char *value);
/* Masks each text in a tree, as the value of its key. */
void mask_json(cJSON *node);
