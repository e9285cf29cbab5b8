/* What may stand at the cursor of a command line. Nothing here knows of a shell. */
#pragma once

#include "frame/cli.h"

typedef enum {
    OFFER_WORDS,
    OFFER_KEYS, /* Words that the user goes on typing, as in "KEY=". */
    OFFER_FILES,
    OFFER_FOLDERS
} OfferKind;

typedef struct {
    OfferKind kind;
    GHashTable *words; /* Each to its description, which may be "". Some do not fit `typed`. */
    const char *typed; /* The word at the cursor, without a flag that it starts with. */
} Offer;

/* `words` starts with the program's name, and words[cursor] ends at the cursor. */
Offer offer_for(Host *host, char **words, int cursor);
void offer_clear(Offer *offer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Offer, offer_clear)
