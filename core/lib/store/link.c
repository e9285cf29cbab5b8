#include "store/link.h"

#include "base/error.h"

/* During a test a server may restart, a firewall forget the connection, or a newer forge change
 * the schema. Connecting again finds all that out, without waiting for a timeout. */
static const double MOST_IDLE_SECONDS = 2;

static gboolean leave(StoreLink *link, forge_status status, GError **error) {
    link->used = host_clock();
    link->unreachable = status == FORGE_UNAVAILABLE;
    return instance_leave(link->instance, status, error);
}

#define LINK_CALL(link, error, call, ...)                                                      \
    leave((link), (link)->plugin->store.call(instance_enter((link)->instance), ##__VA_ARGS__), \
          (error))

gboolean link_is_warm(const StoreLink *link) {
    return link->instance && (link->cursors || host_clock() - link->used < MOST_IDLE_SECONDS);
}

void link_close(StoreLink *link) {
    if (!link->cursors)
        g_clear_pointer(&link->instance, instance_free);
}

gboolean link_open(StoreLink *link, GError **error) {
    if (link_is_warm(link))
        return TRUE;
    link_close(link);
    link->instance = instance_new(link->host, link->plugin, link->options);
    link->used = host_clock();
    link->served = FALSE;
    if (!link->plugin->store.open || LINK_CALL(link, error, open))
        return TRUE;
    link_close(link);
    return FALSE;
}

/* After a failed call: whether a new connection is worth a try. */
static gboolean may_retry(StoreLink *link, gboolean repeatable, GError **error) {
    if (!link->unreachable)
        return FALSE;
    link_close(link);
    if (!link->served || !repeatable || link->instance)
        return FALSE;
    g_clear_error(error);
    return TRUE;
}

gboolean link_append(StoreLink *link, const forge_record *row, GError **error) {
    if (!link_open(link, error))
        return FALSE;
    if (!LINK_CALL(link, error, append, row))
        return may_retry(link, TRUE, error) && link_append(link, row, error);
    return link->served = TRUE;
}

gboolean link_append_batch(StoreLink *link, GPtrArray *rows) {
    gboolean appended = link_open(link, NULL);
    for (guint i = 0; appended && i < rows->len; i++) {
        link->instance->batching = i + 1 < rows->len;
        appended = LINK_CALL(link, NULL, append, rows->pdata[i]);
    }
    if (!appended)
        link_close(link);
    return appended;
}

static gboolean read_cursor(StoreLink *link, void *cursor, RowVisitor visit, void *user,
                            gboolean *began, GError **error) {
    forge_status status = FORGE_OK;
    gboolean read = TRUE;
    link->cursors++;
    for (gboolean more = TRUE; more; *began |= status == FORGE_OK) {
        forge_record row = {.size = sizeof row};
        status = link->plugin->store.next(instance_enter(link->instance), cursor, &row);
        read = leave(link, status, error);
        more = status == FORGE_OK && visit(&row, user);
    }
    link->cursors--;
    link->plugin->store.finish(instance_enter(link->instance), cursor);
    instance_leave(link->instance, FORGE_OK, NULL);
    return read;
}

static guint notes_of(const StoreLink *link) {
    return link->instance ? link->instance->notes : 0;
}

gboolean link_scan(StoreLink *link, const forge_query *query, RowVisitor visit, void *user,
                   guint *passed_over, GError **error) {
    gboolean began = FALSE;
    if (!link_open(link, error))
        return FALSE;
    guint notes_before = notes_of(link);
    void *cursor = NULL;
    if (!LINK_CALL(link, error, query, query, &cursor) ||
        !read_cursor(link, cursor, visit, user, &began, error))
        return may_retry(link, !began, error) &&
               link_scan(link, query, visit, user, passed_over, error);
    if (passed_over)
        *passed_over += notes_of(link) - notes_before;
    return link->served = TRUE;
}
