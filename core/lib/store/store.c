#include "store/store.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "host/trace.h"
#include "store/outbox.h"
#include "store/rows.h"

enum { RECORD_FORMAT = 1 };

struct Store {
    StoreLink link;
    char *address;
    GPtrArray *waiting; /* The kept records that could not be delivered, the newest first. */
    guint unread;       /* Files of the outbox that could not be read. */
    gboolean mentioned_others;
};

cJSON *record_new(const char *kind, const char *repo, const char *type, const char *commit) {
    g_autofree char *timestamp = text_timestamp();
    g_autofree char *id = text_random_id();
    cJSON *record = cJSON_CreateObject();
    cJSON_AddNumberToObject(record, "format", RECORD_FORMAT);
    json_set_text(record, "kind", kind);
    json_set_text(record, "id", id);
    json_set_text(record, "repo", repo);
    json_set_text(record, "commit", commit);
    json_set_text(record, "timestamp", timestamp);
    json_set_text(record, "type", type);
    return record;
}

gboolean record_is_imported(const cJSON *record) {
    return !json_get(record, "format");
}

gboolean record_succeeded(const cJSON *record) {
    return record_is_imported(record) ? !cJSON_IsFalse(json_get(record, "success"))
                                      : json_is_true(record, "success");
}

gboolean record_variable_is(const char *name, const char *stored, const char *plain) {
    g_autofree char *masked = plain ? mask_value(name, plain) : NULL;
    return g_strcmp0(stored, masked) == 0;
}

/* A stored secret is neither shown nor compared. */
static cJSON *mask_variables(cJSON *record) {
    if (json_get(record, "variables"))
        mask_json(json_get(record, "variables"));
    return record;
}

/* One that is damaged or from a newer forge is named, and gives NULL. */
static cJSON *record_parse(Host *host, const forge_record *row) {
    g_autoptr(cJSON) record = json_parse(row->document, "", NULL);
    if (!json_get(record, "format") && !json_get(record, "timestamp"))
        host_say(host, SAY_WARNING, "stored record %s is damaged, and is passed over", row->id);
    else if (json_number(record, "format", 0) > RECORD_FORMAT)
        host_say(host, SAY_WARNING, "stored record %s is from a newer forge, and is passed over",
                 row->id);
    else
        return mask_variables(g_steal_pointer(&record));
    return NULL;
}

Store *store_new(Host *host, const Plugin *plugin, const cJSON *options) {
    Store *store = g_new(Store, 1);
    *store = (Store){.link = {.host = host, .plugin = plugin, .options = options},
                     .waiting = rows_new()};
    store->address = outbox_address(&store->link);
    return store;
}

void store_free(Store *store) {
    link_close(&store->link);
    g_ptr_array_unref(store->waiting);
    g_free(store->address);
    g_free(store);
}

gboolean store_is_same(const Store *store, const Store *other) {
    return g_str_equal(store->address, other->address);
}

void store_ignore_others(Store *store) {
    store->mentioned_others = TRUE;
}

StoreLink store_link(const Store *store) {
    const StoreLink *link = &store->link;
    return (StoreLink){.host = link->host, .plugin = link->plugin, .options = link->options};
}

/* A record that is refused must not hold up the others. */
static void deliver(Store *store) {
    Host *host = store->link.host;
    GPtrArray *waiting = store->waiting;
    g_ptr_array_set_size(waiting, 0);
    store->unread = outbox_read(host, store->address, waiting);
    guint kept = waiting->len;
    g_autoptr(GError) cause = NULL;
    for (guint i = kept; i-- > 0 && !host->stop_signal;) {
        g_autoptr(GError) failure = NULL;
        if (link_append(&store->link, waiting->pdata[i], &failure)) {
            outbox_remove(host, store->address, waiting->pdata[i]);
            g_ptr_array_remove_index(waiting, i);
            continue;
        }
        g_clear_error(&cause);
        cause = g_steal_pointer(&failure);
        if (store->link.unreachable)
            break;
    }
    guint delivered = kept - waiting->len;
    if (delivered)
        host_say(host, SAY_INFO, "Delivered %u kept record%s to the %s store", delivered,
                 delivered == 1 ? "" : "s", store->link.plugin->entry.name);
    if (cause)
        host_say(host, SAY_WARNING, "the outbox still holds %u record%s: %s", waiting->len,
                 waiting->len == 1 ? "" : "s", cause->message);
}

static gboolean store_open(Store *store, const char *repo, GError **error) {
    if (link_is_warm(&store->link))
        return TRUE;
    if (!link_open(&store->link, error))
        return FALSE;
    deliver(store);
    if (!store->mentioned_others)
        outbox_mention_others(store->link.host, store->address, repo);
    store->mentioned_others = TRUE;
    return TRUE;
}

static gboolean keep(Store *store, const forge_record *row, const GError *cause, cJSON *record,
                     GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autofree char *file = outbox_keep(store->link.host, store->address, row, &failure);
    /* The next use then reads the outbox again. */
    link_close(&store->link);
    if (!file)
        return fail(error, error_code(cause), "the result was not saved: %s; nor was it kept: %s",
                    cause->message, failure->message);
    json_set_text(record, "kept", file);
    g_autofree char *note = g_strdup_printf(
        "%s\n  It is kept in %s,\n  and the next command that can write to this store delivers it.",
        cause->message, file);
    if (!store->link.unreachable)
        return fail(error, error_code(cause), "the result was not saved: %s", note);
    host_say(store->link.host, SAY_WARNING, "the result has to wait for the %s", note);
    return TRUE;
}

gboolean store_append(Store *store, cJSON *record, GError **error) {
    Host *host = store->link.host;
    trace_stamp(host, record);
    g_autoptr(GDateTime) time =
        g_date_time_new_from_iso8601(json_text(record, "timestamp", ""), NULL);
    g_autofree char *document = json_print(record, TRUE);
    forge_record row = {.size = sizeof row,
                        .id = json_text(record, "id", ""),
                        .repo = json_text(record, "repo", ""),
                        .kind = json_text(record, "kind", ""),
                        .type = json_text(record, "type", ""),
                        .commit = json_text(record, "commit", ""),
                        .time = g_date_time_to_unix(time) * G_USEC_PER_SEC +
                                g_date_time_get_microsecond(time),
                        .document = document};
    g_autoptr(GError) cause = NULL;
    if (!(store_open(store, row.repo, &cause) && link_append(&store->link, &row, &cause)) &&
        !keep(store, &row, cause, record, error))
        return FALSE;
    g_autofree char *summary = g_strdup_printf(
        "%s %s at %.12s: %s", row.kind, row.type, row.commit,
        json_text(record, "outcome", record_succeeded(record) ? "passed" : "failed"));
    return trace_note(host, "record", row.repo, row.id, summary, error);
}

/* A store that can be read but not written, as on a full disk, must not hide the latest runs. */
typedef struct {
    const forge_query *query;
    GPtrArray *waiting;
    guint next;
    RowVisitor visit;
    void *user;
    gboolean more;
} Merge;

/* Visits the kept records down to the time of `stored`, or with NULL all the rest. Returns whether
 * one of them is that same record. */
static gboolean visit_waiting(Merge *merge, const forge_record *stored) {
    for (; merge->more && merge->next < merge->waiting->len; merge->next++) {
        const forge_record *row = merge->waiting->pdata[merge->next];
        if (stored && row->time < stored->time)
            break;
        if (row_matches(row, merge->query))
            merge->more = merge->visit(row, merge->user);
    }
    for (guint i = merge->next; stored && i-- > 0;) {
        const forge_record *row = merge->waiting->pdata[i];
        if (row->time != stored->time)
            break;
        if (g_str_equal(row->id, stored->id))
            return TRUE;
    }
    return FALSE;
}

static gboolean visit_merged(const forge_record *row, void *user) {
    Merge *merge = user;
    if (!visit_waiting(merge, row) && merge->more)
        merge->more = merge->visit(row, merge->user);
    return merge->more;
}

gboolean store_scan(Store *store, const forge_query *query, RowVisitor visit, void *user,
                    guint *passed_over, GError **error) {
    Merge merge = {query, store->waiting, 0, visit, user, TRUE};
    if (!store_open(store, query->repo, error) ||
        !link_scan(&store->link, query, visit_merged, &merge, passed_over, error))
        return FALSE;
    visit_waiting(&merge, NULL);
    if (passed_over)
        *passed_over += store->unread;
    return TRUE;
}

typedef struct {
    Host *host;
    gboolean (*wanted)(const forge_record *, void *);
    RecordVisitor visit;
    void *user;
} Visit;

static gboolean visit_parsed(const forge_record *row, void *user) {
    const Visit *visit = user;
    if (visit->wanted && !visit->wanted(row, visit->user))
        return TRUE;
    g_autoptr(cJSON) record = record_parse(visit->host, row);
    return !record || visit->visit(record, visit->user);
}

gboolean store_visit(Store *store, const forge_query *query,
                     gboolean (*wanted)(const forge_record *, void *), RecordVisitor visit,
                     void *user, GError **error) {
    return store_scan(store, query, visit_parsed, &(Visit){store->link.host, wanted, visit, user},
                      NULL, error);
}
