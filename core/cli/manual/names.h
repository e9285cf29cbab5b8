/* The names that an operand or a flag's value can have, read from configs, git and the queue. */
#pragma once

#include "offer.h"

typedef struct {
    Host *host;
    const Command *command; /* NULL before the line names one. */
    const Arguments *arguments;
    Offer *offer;
} Asker;

/* `value` is what help calls it, such as "REPO", or choices such as "avg|max". `flag` is FLAG_END
 * for an operand. What cannot be read adds nothing. */
void names_offer(Asker *asker, Flag flag, const char *value);
