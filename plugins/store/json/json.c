/* Keeps each record as one JSON file in <folder>/<repo>/.
 *
 * A query lists the folder, and opens only the files that it returns. Any .json file there whose
 * name is not one of forge's is imported: read as a result of the Python tool. */
#include "../path.h"
#include "imports.h"
#include "names.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    gint64 time;
    const char *file;
} Entry;

typedef struct {
    const forge_query *query;
    Reader reader;
    GStringChunk *files;
    GArray *entries; /* A heap with the newest on top, since most readers want only that. */
} Cursor;

static char *folder_of(forge_context *ctx, const char *repo) {
    g_autofree char *root = store_path(ctx);
    return g_build_filename(root, repo, NULL);
}

/* The records of a batch skip the wait for the disk, and ctx->state holds their folder. */
static forge_status write_deferred(forge_context *ctx, const char *folder, const char *path,
                                   const char *document) {
    g_autoptr(GError) error = NULL;
    if (!ctx->state && g_mkdir_with_parents(folder, 0700) != 0)
        return ctx->fail(ctx, FORGE_UNAVAILABLE, "cannot create %s: %s", folder, g_strerror(errno));
    ctx->state = ctx->state ? ctx->state : g_strdup(folder);
    return g_file_set_contents_full(
               path, document, -1,
               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, &error)
               ? FORGE_OK
               : ctx->fail(ctx, FORGE_UNAVAILABLE, "%s", error->message);
}

static void forget_batch(forge_context *ctx) {
    g_clear_pointer(&ctx->state, g_free);
}

static forge_status end_batch(forge_context *ctx) {
    int folder = open(ctx->state, O_RDONLY | O_CLOEXEC);
    forge_status status = folder >= 0 && syncfs(folder) == 0
                              ? FORGE_OK
                              : ctx->fail(ctx, FORGE_UNAVAILABLE, "cannot write %s: %s",
                                          (char *)ctx->state, g_strerror(errno));
    if (folder >= 0)
        close(folder);
    forget_batch(ctx);
    return status;
}

static forge_status append(forge_context *ctx, const forge_record *record) {
    g_autofree char *folder = folder_of(ctx, record->repo);
    g_autofree char *name = name_write(record);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (ctx->service(ctx, "batch", 1))
        return write_deferred(ctx, folder, path, record->document);
    forge_status status = ctx->state ? end_batch(ctx) : FORGE_OK;
    if (status == FORGE_OK)
        status =
            FORGE_SERVICE(ctx, files)->write(ctx, path, record->document, strlen(record->document));
    /* A folder elsewhere may be a mount that comes back. One in FORGE_HOME needs mending. */
    return status == FORGE_OK || strchr("/~", *ctx->text(ctx, "path")) ? status : FORGE_FAILED;
}

static gboolean matches(const forge_query *query, const forge_record *record) {
    return (!query->commit ||
            (*record->commit && g_str_has_prefix(query->commit, record->commit))) &&
           (!query->kind || g_str_equal(query->kind, record->kind)) &&
           (!query->type || g_str_equal(query->type, record->type));
}

static gboolean is_newer(const Entry *a, const Entry *b) {
    return a->time != b->time ? a->time > b->time : strcmp(a->file, b->file) > 0;
}

static void sift_down(GArray *heap, guint at) {
    Entry *entries = &g_array_index(heap, Entry, 0);
    Entry moving = entries[at];
    for (guint child; (child = 2 * at + 1) < heap->len; at = child) {
        if (child + 1 < heap->len && is_newer(&entries[child + 1], &entries[child]))
            child++;
        if (!is_newer(&entries[child], &moving))
            break;
        entries[at] = entries[child];
    }
    entries[at] = moving;
}

/* Returns an errno, or zero. */
static int list(Cursor *cursor) {
    DIR *files = opendir(cursor->reader.folder);
    if (!files)
        return errno == ENOENT ? 0 : errno;
    Imports *imports = imports_load(&cursor->reader);
    for (const struct dirent *file; errno = 0, (file = readdir(files));) {
        forge_record record;
        if (*file->d_name == '.' || !g_str_has_suffix(file->d_name, EXTENSION) ||
            !(reader_glance(&cursor->reader, file->d_name, &record) ||
              imports_glance(imports, file, &record)) ||
            !matches(cursor->query, &record))
            continue;
        Entry entry = {record.time, g_string_chunk_insert(cursor->files, file->d_name)};
        g_array_append_val(cursor->entries, entry);
    }
    int cause = errno;
    closedir(files);
    imports_finish(imports);
    for (guint i = cursor->entries->len / 2; i-- > 0;)
        sift_down(cursor->entries, i);
    return cause;
}

static void finish(G_GNUC_UNUSED forge_context *ctx, void *opened) {
    Cursor *cursor = opened;
    reader_clear(&cursor->reader);
    g_string_chunk_free(cursor->files);
    g_array_unref(cursor->entries);
    g_free(cursor);
}

static forge_status query(forge_context *ctx, const forge_query *wanted, void **opened) {
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){wanted, reader_new(ctx, folder_of(ctx, wanted->repo)),
                       g_string_chunk_new(1 << 16), g_array_new(FALSE, FALSE, sizeof(Entry))};
    int cause = list(cursor);
    if (!cause) {
        *opened = cursor;
        return FORGE_OK;
    }
    ctx->fail(ctx, FORGE_UNAVAILABLE, "cannot read %s: %s", cursor->reader.folder,
              g_strerror(cause));
    finish(ctx, cursor);
    return FORGE_UNAVAILABLE;
}

static forge_status next(forge_context *ctx, void *opened, forge_record *record) {
    Cursor *cursor = opened;
    while (cursor->entries->len) {
        Entry entry = g_array_index(cursor->entries, Entry, 0);
        if (g_array_remove_index_fast(cursor->entries, 0)->len)
            sift_down(cursor->entries, 0);
        *record = (forge_record){.size = sizeof *record, .repo = cursor->query->repo};
        if (!reader_read(&cursor->reader, entry.file, record))
            continue;
        if (record->time == entry.time && matches(cursor->query, record))
            return FORGE_OK;
        imports_forget(&cursor->reader);
        return ctx->fail(ctx, FORGE_UNAVAILABLE,
                         "%s/%s was edited since forge listed it; run the command again",
                         cursor->reader.folder, entry.file);
    }
    return FORGE_DONE;
}

static const forge_option options[] = {
    {.name = "path",
     .type = FORGE_OPTION_TEXT,
     .fallback = "results",
     .help = "The folder, absolute, from ~ or relative to FORGE_HOME"},
    {0},
};

static const forge_store store = {
    .size = sizeof store, .append = append, .query = query, .next = next, .finish = finish};

const forge_plugin forge_plugin_entry = {
    FORGE_PLUGIN_HEAD,        .name = "json",
    .version = FORGE_VERSION, .summary = "One JSON file for each record",
    .options = options,       .store = &store,
    .close = forget_batch};
