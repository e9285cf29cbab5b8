/* Finds the stored bisect that has already explained a fault. */
#pragma once

#include "bulletin.h"

typedef struct {
    const cJSON *run;       /* A record that shows it, for the machine and the variables. */
    const char *test;       /* A type, or the id of a case. */
    const char *op;         /* May be NULL for a failure. */
    gboolean pass_fail;     /* A failure, and not a worse number. */
    const char *good, *bad; /* It came in between. `good` is NULL if no run was good. */
} Fault;

/* Whether the search went by pass or fail. */
gboolean bisect_is_pass_fail(const Bulletin *bulletin, const cJSON *bisect);
/* If a bisect has, sets "culprit" to {commit, bisect, confidence, op} and returns TRUE.
 * Otherwise sets "searched" to a bisect of this very range that blamed nothing, if there is one. */
gboolean culprit_add(const Bulletin *bulletin, const Fault *fault, cJSON *entry);
/* "findings": the culprits of searches that ended at the head, and that nothing else listed has. */
void culprit_add_findings(const Bulletin *bulletin);
