/* A connection to a store: one context of its plugin, opened when it is needed. */
#pragma once

#include "host/instance.h"

typedef struct {
    Host *host;
    const Plugin *plugin;
    const cJSON *options; /* Borrowed. May be NULL. */
    /* The rest is set here. */
    Instance *instance; /* NULL while it is closed. */
    double used;        /* When the last call ended. */
    guint cursors;
    gboolean served;      /* This connection has answered an append or a query. */
    gboolean unreachable; /* The last failure may pass by itself. Otherwise the store refused. */
} StoreLink;

/* Keeps a connection that was just in use, and otherwise makes a new one. */
gboolean link_open(StoreLink *link, GError **error);
/* Does nothing while a cursor is open. */
void link_close(StoreLink *link);
/* Whether link_open() would keep the present connection. */
gboolean link_is_warm(const StoreLink *link);

/* These two open the link. One that has broken since its last use is replaced, once. */
gboolean link_append(StoreLink *link, const forge_record *row, GError **error);
/* Appends forge_record items with one wait for the disk, where the plugin can. After a failure any
 * of them may be missing. */
gboolean link_append_batch(StoreLink *link, GPtrArray *rows);
/* Returns whether to go on. */
typedef gboolean (*RowVisitor)(const forge_record *row, void *user);
/* Adds to *passed_over, which may be NULL, the damaged records that the plugin named. */
gboolean link_scan(StoreLink *link, const forge_query *query, RowVisitor visit, void *user,
                   guint *passed_over, GError **error);
