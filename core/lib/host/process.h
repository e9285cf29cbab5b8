/* Runs commands on this machine, under a supervisor. */
#pragma once

#include "host/host.h"

typedef struct Processes Processes;

typedef enum {
    RUN_STOPPABLE,
    RUN_TO_THE_END /* Not ended by forge's death, for a change that must not be left half made. */
} RunMode;

/* The supervisor starts with the first command. */
Processes *processes_new(Host *host);
/* For another user on the same thread. */
Processes *processes_share(Processes *processes);
/* Once its last user has called this, ends all that is still running. */
void processes_free(Processes *processes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Processes, processes_free)

/* Starts it now, as is wise before there are other threads. */
gboolean processes_prepare(Processes *processes, GError **error);
/* While on, a signal that comes after this call stops each command that has no should_stop(). */
void processes_heed_signals(Processes *processes, gboolean on);
/* As forge_runner.run. FALSE only if forge itself could not run it. */
gboolean processes_run(Processes *processes, const forge_command *command, RunMode mode,
                       forge_exit *result, GError **error);
/* Ends all that earlier commands left running. */
void processes_settle(Processes *processes);

/* A command's output in memory: pass as its `user`, with output_collect() as its `output`. */
typedef struct {
    GString *out, *err;
} Output;
void output_collect(void *user, forge_stream stream, const char *data, size_t length);
