/* Records, and the store plugin that keeps them. */
#pragma once

#include "store/link.h"

typedef struct Store Store;

/* A new record with its format, id and time. */
cJSON *record_new(const char *kind, const char *repo, const char *type, const char *commit);
/* A record of the Python tool, which has only repo, commit, timestamp, type and results. */
gboolean record_is_imported(const cJSON *record);
/* A run that succeeded. */
gboolean record_succeeded(const cJSON *record);
/* Whether a record's variable, whose secrets are masked, has this value. Both may be NULL. */
gboolean record_variable_is(const char *name, const char *stored, const char *plain);

/* The plugin connects on first use, and is then given what the outbox has kept for it. */
Store *store_new(Host *host, const Plugin *plugin, const cJSON *options);
void store_free(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)

/* Adds the correlation id and labels to the record first. A record that the store does not take
 * goes to the outbox, and gains "kept", its file. That is a success if the store was unreachable,
 * and a failure if it refused. */
gboolean store_append(Store *store, cJSON *record, GError **error);

/* Returns whether to go on. */
typedef gboolean (*RecordVisitor)(const cJSON *record, void *user);
/* Visits the matching records, newest first, after `wanted` (which may be NULL) has passed them. */
gboolean store_visit(Store *store, const forge_query *query,
                     gboolean (*wanted)(const forge_record *record, void *user),
                     RecordVisitor visit, void *user, GError **error);
/* Likewise for the rows as they are stored, without parsing them. Adds to *passed_over, which may
 * be NULL, the damaged records that were named instead. */
gboolean store_scan(Store *store, const forge_query *query, RowVisitor visit, void *user,
                    guint *passed_over, GError **error);

/* Whether the two lead to the same store, as far as their settings tell. */
gboolean store_is_same(const Store *store, const Store *other);
/* Leaves out the warning of records that are kept for other stores. */
void store_ignore_others(Store *store);
/* A further connection to the store, not yet open, which bypasses the outbox. */
StoreLink store_link(const Store *store);
