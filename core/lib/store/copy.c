#include "store/copy.h"

#include "base/error.h"
#include "base/json.h"
#include "base/list.h"
#include "store/rows.h"

/* Other writers wait while a batch is written. */
enum { BATCH_RECORDS = 4096, BATCH_BYTES = 8 << 20 };
/* So many in a row are the target's fault, and not the records'. */
enum { MOST_REFUSALS = 20 };

typedef struct {
    StoreLink link; /* To the target. */
    Host *host;
    GHashTable *present; /* The target's ids, each with a hash of its document. */
    CopyCounts *counts;
    GPtrArray *batch;
    size_t batch_bytes;
    guint refusals;
    GError *failure;
} Copy;

static gpointer hash_of(const forge_record *row) {
    return GUINT_TO_POINTER(g_str_hash(row->document));
}

static gboolean note_present(const forge_record *row, void *user) {
    Copy *copy = user;
    g_hash_table_insert(copy->present, g_strdup(row->id), hash_of(row));
    return host_proceed(copy->host, &copy->failure);
}

static void write_alone(Copy *copy, const forge_record *row) {
    g_autoptr(GError) failure = NULL;
    if (link_append(&copy->link, row, &failure)) {
        copy->counts->copied++;
        copy->refusals = 0;
    } else if (copy->link.unreachable || !copy->link.instance || ++copy->refusals > MOST_REFUSALS) {
        copy->failure = g_steal_pointer(&failure);
    } else {
        host_say(copy->host, SAY_WARNING, "record %s was refused: %s", row->id, failure->message);
        copy->counts->refused++;
    }
}

/* A batch that fails is written again one by one, so that each refusal names its record. */
static void write_batch(Copy *copy) {
    if (link_append_batch(&copy->link, copy->batch))
        copy->counts->copied += copy->batch->len;
    else
        EACH (forge_record, row, copy->batch)
            if (!copy->failure && host_proceed(copy->host, &copy->failure))
                write_alone(copy, row);
    g_ptr_array_set_size(copy->batch, 0);
    copy->batch_bytes = 0;
}

static gboolean is_whole(const forge_record *row) {
    g_autoptr(cJSON) document = json_parse(row->document, "", NULL);
    return cJSON_IsObject(document);
}

static gboolean copy_row(const forge_record *row, void *user) {
    Copy *copy = user;
    gpointer hash = NULL;
    gboolean present = g_hash_table_lookup_extended(copy->present, row->id, NULL, &hash);
    if (present && hash == hash_of(row)) {
        copy->counts->present++;
    } else if (!is_whole(row)) {
        host_say(copy->host, SAY_WARNING, "stored record %s is damaged, and is not copied",
                 row->id);
        copy->counts->damaged++;
    } else if (present) {
        host_say(copy->host, SAY_WARNING,
                 "record %s is not copied: the target has another with that id", row->id);
        copy->counts->conflicting++;
    } else {
        g_hash_table_insert(copy->present, g_strdup(row->id), hash_of(row));
        g_ptr_array_add(copy->batch, row_copy(row));
        copy->batch_bytes += strlen(row->document);
        if (copy->batch->len == BATCH_RECORDS || copy->batch_bytes > BATCH_BYTES)
            write_batch(copy);
    }
    return !copy->failure && host_proceed(copy->host, &copy->failure);
}

static gboolean copy_rows(Copy *copy, Store *from, const forge_query *query, GError **error) {
    gboolean read = store_scan(from, query, copy_row, copy, &copy->counts->damaged, error);
    if (copy->batch->len && !copy->failure)
        write_batch(copy);
    link_close(&copy->link);
    return read;
}

gboolean store_copy(Store *from, Store *to, const char *repo, CopyCounts *counts, GError **error) {
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) batch = rows_new();
    StoreLink link = store_link(to);
    Copy copy = {
        .link = link, .host = link.host, .present = present, .counts = counts, .batch = batch};
    forge_query query = {.size = sizeof query, .repo = repo};
    store_ignore_others(to); /* The source is one of them. */
    gboolean read = store_scan(to, &query, note_present, &copy, NULL, error) &&
                    (copy.failure || copy_rows(&copy, from, &query, error));
    g_autoptr(GError) failure = copy.failure;
    return read && (!failure || fail_with(error, &failure));
}
