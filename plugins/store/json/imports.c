#include "imports.h"

#include <unistd.h>

/* Fields that each end with a NUL: the time zone, and then these for each file. */
#define INDEX_FILE ".imports.1"
enum { NAME, INODE, TIME, KIND, TYPE, COMMIT, FIELD_COUNT };

enum { FEWEST_WORTH_SAVING = 500 };

struct Imports {
    Reader *reader;
    char *saved;
    GPtrArray *entries;  /* Where each starts in `saved`. */
    guint expected;      /* A folder mostly lists in the order in which it did before. */
    GHashTable *by_name; /* Made when it does not. */
    GPtrArray *used;     /* The entries that still hold. */
    GString *learnt;
    guint learnt_count;
};

static const char *after(const char *field) {
    return field + strlen(field) + 1;
}

static char *index_path(const Reader *reader) {
    return g_build_filename(reader->folder, INDEX_FILE, NULL);
}

/* Returns the end of the entry, or NULL if that lies past `end`. */
static const char *split(const char *entry, const char *end, const char **fields) {
    for (int i = 0; i < FIELD_COUNT; i++) {
        if (entry == end)
            return NULL;
        fields[i] = entry;
        entry = after(entry);
    }
    return entry;
}

Imports *imports_load(Reader *reader) {
    Imports *imports = g_new(Imports, 1);
    *imports = (Imports){.reader = reader,
                         .entries = g_ptr_array_new(),
                         .used = g_ptr_array_new(),
                         .learnt = g_string_new(NULL)};
    g_autofree char *path = index_path(reader);
    gsize length = 0;
    if (!g_file_get_contents(path, &imports->saved, &length, NULL) || !length ||
        imports->saved[length - 1] ||
        !g_str_equal(imports->saved, g_time_zone_get_identifier(reader->zone)))
        return imports;
    const char *fields[FIELD_COUNT];
    for (const char *at = after(imports->saved); (at = split(at, imports->saved + length, fields));)
        g_ptr_array_add(imports->entries, (char *)fields[NAME]);
    return imports;
}

static const char *find(Imports *imports, const char *name) {
    GPtrArray *entries = imports->entries;
    if (imports->expected < entries->len && g_str_equal(entries->pdata[imports->expected], name))
        return entries->pdata[imports->expected++];
    if (!imports->by_name) {
        imports->by_name = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint i = 0; i < entries->len; i++)
            g_hash_table_insert(imports->by_name, entries->pdata[i], GUINT_TO_POINTER(i + 1));
    }
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(imports->by_name, name));
    imports->expected = number ? number : imports->expected;
    return number ? entries->pdata[number - 1] : NULL;
}

gboolean imports_glance(Imports *imports, const struct dirent *file, forge_record *record) {
    const char *entry = find(imports, file->d_name);
    const char *fields[FIELD_COUNT];
    if (entry && split(entry, NULL, fields) &&
        g_ascii_strtoull(fields[INODE], NULL, 10) == file->d_ino) {
        g_ptr_array_add(imports->used, (char *)entry);
        record->time = g_ascii_strtoll(fields[TIME], NULL, 10);
        record->kind = fields[KIND];
        record->type = fields[TYPE];
        record->commit = fields[COMMIT];
        return TRUE;
    }
    if (!reader_read(imports->reader, file->d_name, record))
        return FALSE;
    g_string_append_printf(imports->learnt,
                           "%s%c%" G_GUINT64_FORMAT "%c%" G_GINT64_FORMAT "%c%s%c%s%c%s%c",
                           file->d_name, 0, (guint64)file->d_ino, 0, (gint64)record->time, 0,
                           record->kind, 0, record->type, 0, record->commit, 0);
    imports->learnt_count++;
    return TRUE;
}

/* A folder that cannot be written is only slower. */
static void save(const Imports *imports) {
    forge_context *ctx = imports->reader->ctx;
    g_autoptr(GString) text = g_string_new(g_time_zone_get_identifier(imports->reader->zone));
    g_string_append_c(text, '\0');
    for (guint i = 0; i < imports->used->len; i++) {
        const char *entry = imports->used->pdata[i], *fields[FIELD_COUNT];
        g_string_append_len(text, entry, split(entry, NULL, fields) - entry);
    }
    g_string_append_len(text, imports->learnt->str, (gssize)imports->learnt->len);
    g_autofree char *path = index_path(imports->reader);
    FORGE_SERVICE(ctx, files)->write(ctx, path, text->str, text->len);
}

void imports_finish(Imports *imports) {
    if (imports->learnt_count >= FEWEST_WORTH_SAVING)
        save(imports);
    g_clear_pointer(&imports->by_name, g_hash_table_unref);
    g_ptr_array_unref(imports->entries);
    g_ptr_array_unref(imports->used);
    g_string_free(imports->learnt, TRUE);
    g_free(imports->saved);
    g_free(imports);
}

void imports_forget(const Reader *reader) {
    g_autofree char *path = index_path(reader);
    unlink(path);
}
