/* One run of one command: its timeout, and where its output goes. */
#pragma once

#include "engine/log.h"

/* Output that will be searched. It is in a file without a name, so nothing is left behind. */
typedef struct {
    Fd fd;
    char *path; /* NULL if the stream is not kept. */
    GString *tail;
} Spool;

typedef struct {
    Host *host;
    const Scene *scene; /* May be NULL. */
    Log *log;
    const char *label; /* For the progress line. NULL shows none. */

    double timeout; /* Zero for none. */
    Spool out, err;
    GString *secret; /* If set, takes standard output in place of the log. */
    /* Set by the run: */
    forge_exit exit;
    gboolean timed_out, queued, told_queued;
    double started, seconds, queued_seconds, next_progress;
} Execution;

void execution_init(Execution *execution, const Engine *engine, Log *log, const char *label,
                    double timeout);
void execution_clear(Execution *execution);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Execution, execution_clear)

/* Keeps a stream for searching, at spool->path. */
gboolean execution_keep(Execution *execution, Spool *spool, GError **error);
/* FALSE if it could not run or forge was stopped. */
gboolean execution_run(Execution *execution, Place *place, const char *const *argv,
                       const char *const *env, const char *dir, GError **error);
/* Runs bash syntax: directly where it needs no shell. */
gboolean execution_run_shell(Execution *execution, Place *place, const char *command,
                             const char *const *env, const char *dir, GError **error);
/* Why the command failed, such as "exited with status 2", or NULL if it did not. */
char *execution_failure(const Execution *execution, int expected, const char *dir);
/* The last lines of standard error, or with none those of standard output, under a heading. */
char *execution_tail(const Execution *execution);
