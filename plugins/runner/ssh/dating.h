/* Gives the files that were just sent times that do not mislead make.
 *
 * They keep their own, unless a changed source would then look older than what is there already,
 * or lie in the future. In that case the changed files become the newest, in their local order, and
 * a file that is merely sent again, such as an old object, stays old.
 *
 * An untracked file that both sides have changed may be a source or an object built by hand. It
 * becomes newer than all that was built there and older than the tracked files, which is safe for
 * both. Those must then all be sent with it. */
#pragma once

#include "board.h"

typedef struct {
    Board *board;
    GPtrArray *sent;            /* Paths. */
    GHashTable *local, *remote; /* Listings from before they were sent. */
    GHashTable *changed;        /* The set of those that replace another version. */
    GHashTable *contested;      /* Of those, the untracked ones that a step there has rewritten. */
    gint64 now, lead;           /* The time there, and how far that is ahead of ours. */
    gint64 since;               /* When the last sync began, or zero. */
} Dating;

/* Fills `changed` and `contested` from the manifest's `entries`, and adds to `sent` what must go
 * with them. */
void dating_prepare(Dating *dating, GHashTable *entries);
gboolean dating_is_needed(const Dating *dating);
gboolean dating_apply(const Dating *dating, GError **error);
