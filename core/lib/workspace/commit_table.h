/* A hash table whose keys are commit hashes. A short hash of seven digits or more finds its full
 * one. */
#pragma once

#include <glib.h>

/* It borrows its keys and values. */
GHashTable *commit_table_new(void);
