/* Text in aligned columns. */
#pragma once

#include "screen.h"

typedef struct Table Table;

/* `headings` is "Name|>Value|Note", where '>' aligns a column to the right. With every heading
 * empty, the table has no heading row. */
Table *table_new(const char *headings);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Adds the next cell. A row ends when it is full. */
void table_add(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Colours the row of the last cell. */
void table_tone(Table *table, Tone tone);
/* Leaves out a column whose cells are all empty. */
void table_print(const Table *table, Screen *screen);
