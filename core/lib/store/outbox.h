/* Records that their store could not take, kept in outbox/<address>/<repo>/ until it can. */
#pragma once

#include "store/link.h"

/* Names the store that a link leads to. It holds no password, and a new password keeps it. */
char *outbox_address(const StoreLink *link);

/* Returns the file, once it would survive a power cut. */
char *outbox_keep(const Host *host, const char *address, const forge_record *row, GError **error);
/* Adds a copy of each kept record to `rows`, the newest first. Returns how many files it could not
 * read, which it names and leaves. */
guint outbox_read(Host *host, const char *address, GPtrArray *rows);
/* For a record that the store has acknowledged. */
void outbox_remove(const Host *host, const char *address, const forge_record *row);
/* Warns of the repository's records that wait for other stores, as after a wrong URL. */
void outbox_mention_others(Host *host, const char *address, const char *repo);
