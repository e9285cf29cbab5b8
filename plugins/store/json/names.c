#include "names.h"

enum { TIME, KIND, COMMIT, ID, TYPE, FIELD_COUNT };
enum { TIME_DIGITS = 16 };

/* Imported records may hold any text. Only the last field can keep a '_'. */
static void add_field(GString *name, const char *text, gboolean last) {
    g_autoptr(GString) field = g_string_append_uri_escaped(g_string_new(NULL), text, NULL, TRUE);
    if (!last)
        g_string_replace(field, "_", "%5F", 0);
    g_string_append_printf(name, "_%s", field->str);
}

char *name_write(const forge_record *record) {
    GString *name = g_string_new(NULL);
    g_string_printf(name, "%0*" G_GINT64_FORMAT, TIME_DIGITS, (gint64)record->time);
    add_field(name, record->kind, FALSE);
    add_field(name, record->commit, FALSE);
    add_field(name, record->id, FALSE);
    add_field(name, record->type, TRUE);
    return g_string_free(g_string_append(name, EXTENSION), FALSE);
}

static void unescape(char *field) {
    g_autofree char *text = g_uri_unescape_string(field, NULL);
    g_strlcpy(field, text ? text : "", strlen(field) + 1);
}

gboolean name_read(char *name, forge_record *record) {
    if (strspn(name, "-0123456789") < TIME_DIGITS)
        return FALSE;
    gboolean escaped = strchr(name, '%') != NULL;
    char *fields[FIELD_COUNT] = {name};
    for (int i = KIND; i < FIELD_COUNT; i++) {
        char *end = strchr(fields[i - 1], '_');
        if (!end)
            return FALSE;
        *end = '\0';
        fields[i] = end + 1;
    }
    fields[TYPE][strlen(fields[TYPE]) - strlen(EXTENSION)] = '\0';
    for (int i = KIND; escaped && i < FIELD_COUNT; i++)
        unescape(fields[i]);
    record->id = fields[ID];
    record->kind = fields[KIND];
    record->type = fields[TYPE];
    record->commit = fields[COMMIT];
    record->time = g_ascii_strtoll(name, NULL, 10);
    return TRUE;
}
