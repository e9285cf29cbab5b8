/* Each append waits for the disk. Several contexts append at once so that they share the waits. */
#include "store/copy.h"

#include "base/error.h"
#include "base/json.h"
#include "store/rows.h"

enum { MOST_WRITERS = 16, RECORDS_PER_WRITER = 64 };
/* So many in a row are the target's fault, and not the records'. */
enum { MOST_REFUSALS = 20 };

typedef struct {
    StoreLink link;
    forge_record *row; /* In hand, or done and not yet counted. */
    GError *failure;
} Writer;

typedef struct {
    Store *to;
    Host *host;
    GHashTable *present; /* The target's ids, each with a hash of its document. */
    CopyCounts *counts;
    Writer writers[MOST_WRITERS];
    guint writer_count, most_writers, refusals;
    GThreadPool *threads;
    GAsyncQueue *idle; /* Writer */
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

static void write_row(gpointer job, gpointer idle) {
    Writer *writer = job;
    link_append(&writer->link, writer->row, &writer->failure);
    g_async_queue_push(idle, writer);
}

static void count_outcome(Copy *copy, Writer *writer) {
    g_autofree forge_record *row = g_steal_pointer(&writer->row);
    g_autoptr(GError) failure = g_steal_pointer(&writer->failure);
    if (!row)
        return;
    if (!failure) {
        copy->counts->copied++;
        copy->refusals = 0;
    } else if (writer->link.unreachable || !writer->link.instance ||
               ++copy->refusals > MOST_REFUSALS) {
        if (!copy->failure)
            copy->failure = g_steal_pointer(&failure);
    } else {
        host_say(copy->host, SAY_WARNING, "record %s was refused: %s", row->id, failure->message);
        copy->counts->refused++;
    }
}

/* Connections are added as the work grows, and only while the store grants them. */
static Writer *next_writer(Copy *copy) {
    guint count = copy->writer_count;
    if (count < copy->most_writers && copy->counts->copied >= count * RECORDS_PER_WRITER) {
        Writer *writer = &copy->writers[count];
        writer->link = store_link(copy->to);
        if (!count || link_open(&writer->link, NULL)) {
            copy->writer_count++;
            return writer;
        }
        copy->most_writers = count;
    }
    Writer *writer = g_async_queue_pop(copy->idle);
    count_outcome(copy, writer);
    return writer;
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
        Writer *writer = next_writer(copy);
        writer->row = row_copy(row);
        g_thread_pool_push(copy->threads, writer, NULL);
    }
    return !copy->failure && host_proceed(copy->host, &copy->failure);
}

static gboolean copy_rows(Copy *copy, Store *from, const forge_query *query, GError **error) {
    g_autoptr(GAsyncQueue) idle = copy->idle = g_async_queue_new();
    copy->threads = g_thread_pool_new(write_row, idle, MOST_WRITERS, TRUE, NULL);
    gboolean read = store_scan(from, query, copy_row, copy, &copy->counts->damaged, error);
    g_thread_pool_free(copy->threads, FALSE, TRUE);
    for (guint i = 0; i < copy->writer_count; i++) {
        count_outcome(copy, &copy->writers[i]);
        link_close(&copy->writers[i].link);
    }
    return read;
}

gboolean store_copy(Store *from, Store *to, const char *repo, CopyCounts *counts, GError **error) {
    g_autoptr(GHashTable) present = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Copy copy = {.to = to,
                 .host = store_link(to).host,
                 .present = present,
                 .counts = counts,
                 .most_writers = MOST_WRITERS};
    forge_query query = {.size = sizeof query, .repo = repo};
    store_ignore_others(to); /* The source is one of them. */
    gboolean read = store_scan(to, &query, note_present, &copy, NULL, error) &&
                    (copy.failure || copy_rows(&copy, from, &query, error));
    g_autoptr(GError) failure = copy.failure;
    return read && (!failure || fail_with(error, &failure));
}
