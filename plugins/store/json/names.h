/* A file's name is its index entry: <time>_<kind>_<commit>_<id>_<type>.json. */
#pragma once

#include <forge/plugin.h>

#include <glib.h>

#define EXTENSION ".json"

char *name_write(const forge_record *record);
/* Cuts `name` into the fields of `record`, if it is such a name. */
gboolean name_read(char *name, forge_record *record);
