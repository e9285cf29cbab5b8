/* Reads a JSON or YAML file into one kind of tree, ready for option tables. */
#pragma once

#include "base/problems.h"
#include "config/volume.h"

/* Whether the name ends in .json, .yaml or .yml. */
gboolean document_has_extension(const char *name);
/* Reads problems->file. Every scalar has its text in `valuestring`. Duplicate keys are added to
 * `problems`; a file that cannot be parsed is an ERROR_USAGE. `volume` is of the files that share
 * its limits, or NULL. */
cJSON *document_read(Problems *problems, Volume *volume, GError **error);
/* Gives a number or a flag its text. */
void document_spell(cJSON *node);
