#include "table.h"

#include "base/error.h"
#include "base/list.h"

#include <string.h>

/* A longer cell, such as a templated kernel's name, sticks out and does not widen its column. */
enum { WIDEST_COLUMN = 60 };

struct Table {
    GStrv headings;
    guint columns;
    GPtrArray *cells;
    GArray *tones; /* For each row. */
};

Table *table_new(const char *headings) {
    Table *table = g_new(Table, 1);
    *table = (Table){.headings = g_strsplit(headings, "|", -1),
                     .cells = strings_new(),
                     .tones = g_array_new(FALSE, TRUE, sizeof(Tone))};
    table->columns = g_strv_length(table->headings);
    for (char **heading = table->headings; *heading; heading++)
        table_add(table, "%s", *heading + (**heading == '>'));
    table_tone(table, SAY_HEADING);
    return table;
}

void table_free(Table *table) {
    g_strfreev(table->headings);
    g_ptr_array_unref(table->cells);
    g_array_unref(table->tones);
    g_free(table);
}

void table_add(Table *table, const char *format, ...) {
    FORMAT_ARGUMENTS(cell, format);
    g_array_set_size(table->tones, table->cells->len / MAX(table->columns, 1) + 1);
    g_ptr_array_add(table->cells, g_strdelimit(g_steal_pointer(&cell), "\n\t", ' '));
}

void table_tone(Table *table, Tone tone) {
    g_array_index(table->tones, Tone, table->tones->len - 1) = tone;
}

static size_t column_width(const Table *table, guint column) {
    size_t width = 0;
    for (guint i = table->columns + column; i < table->cells->len; i += table->columns)
        width = MAX(width, screen_width(table->cells->pdata[i]));
    return width ? CLAMP(width, screen_width(table->cells->pdata[column]), WIDEST_COLUMN) : 0;
}

void table_print(const Table *table, Screen *screen) {
    g_autofree size_t *widths = g_new(size_t, table->columns);
    for (guint column = 0; column < table->columns; column++)
        widths[column] = column_width(table, column);
    for (guint row = 0; row < table->tones->len; row++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint column = 0; column < table->columns; column++) {
            const char *cell = table->cells->pdata[row * table->columns + column];
            int gap = (int)(widths[column] - MIN(widths[column], screen_width(cell)));
            gboolean right = table->headings[column][0] == '>';
            if (widths[column])
                g_string_append_printf(line, "  %*s%s%*s", right ? gap : 0, "", cell,
                                       right ? 0 : gap, "");
        }
        if (*g_strchomp(line->str))
            screen_say(screen, g_array_index(table->tones, Tone, row), "%s", line->str);
    }
}
