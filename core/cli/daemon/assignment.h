/* The side of a forge process that the daemon started for a task. */
#pragma once

#include "frame/cli.h"
#include "host/lock.h"

typedef struct {
    char *id; /* NULL in any other process. */
    Lock *lock;
    cJSON *task; /* NULL unless it is to run. */
} Assignment;

/* Also keeps the task's id from the steps' environment. */
Assignment assignment_from_environment(void);
/* Waits until no earlier process of the task is left, and finds whether it is still to run. */
gboolean assignment_begin(Assignment *assignment, Cli *cli, GError **error);
/* Records the task's end, unless it was interrupted. */
void assignment_end(const Assignment *assignment, const Cli *cli, int status);
void assignment_clear(Assignment *assignment);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assignment, assignment_clear)
