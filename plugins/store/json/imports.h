/* The name of an imported file tells nothing. Where there are many, what each one held is
 * remembered in the folder's .imports.1, by name and inode. That file can always be deleted. */
#pragma once

#include "reader.h"

#include <dirent.h>

typedef struct Imports Imports;

Imports *imports_load(Reader *reader);
/* As reader_glance(). Reads a file that is not remembered, and is FALSE if that is damaged. */
gboolean imports_glance(Imports *imports, const struct dirent *file, forge_record *record);
/* Saves what was learnt, if that is worth it, and frees. */
void imports_finish(Imports *imports);
/* For when a file turns out to have been edited in place. */
void imports_forget(const Reader *reader);
