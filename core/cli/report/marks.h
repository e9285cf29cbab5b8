/* How each case fared in a stored suite run. */
#pragma once

#include "base/json.h"

/* Every case keeps its mark, but a run in which thousands fail explains only so many. */
enum { MOST_EXPLAINED = 200 };

enum {
    MARK_ABSENT = ' ',
    MARK_PASSED = '.',
    MARK_RETRIED = 'r',
    MARK_KNOWN_FLAKE = 'k',
    MARK_FAILED = 'F',
    MARK_CRITICAL = 'C'
};

/* `failure` is the case's entry in the run's "failed", or NULL. A later call for a case wins. */
typedef void (*MarkVisitor)(void *user, const char *id, char mark, const cJSON *failure);

void marks_visit(const cJSON *run, MarkVisitor visit, void *user);
/* Describes such a failure in `entry`. */
void marks_explain(const cJSON *failure, cJSON *entry);
