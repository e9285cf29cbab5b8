/* An open runner, and the means to act and look there through the runner alone. */
#pragma once

#include "base/list.h"
#include "conformance.h"
#include "host/place.h"

typedef struct {
    Place *place;
    char *root;
    char *local; /* The check's folder, inside the local work tree. */
    char *dir;   /* The place's name for it, in which commands run. */

    /* The last command. */
    forge_exit ending;
    GString *out, *err;
    guint started, polls;
    gboolean early_output;
    /* If set, called as should_stop() once the command has written to its standard output. */
    int (*on_output)(void);
} Stage;

/* Opens and syncs a work tree for this worker. */
Stage *stage_open(const Trial *trial, size_t worker, GError **error);
/* Ends its commands and removes the check's folder from the place. */
void stage_close(Stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stage, stage_close)

gboolean stage_sync(Stage *stage, GError **error);
/* Fills in the callbacks, and the folder and environment if they are NULL. */
gboolean stage_run(Stage *stage, forge_command command, GError **error);
/* Of the last command. */
gboolean stage_expect_ending(const Stage *stage, forge_ending how, int code, GError **error);
/* Runs a command that must succeed and, unless `output` is NULL, print just that. */
gboolean stage_expect(Stage *stage, forge_command command, const char *output, GError **error);

#define SCRIPT(...) ARGS("sh", "-c", __VA_ARGS__)
/* As stage_expect(), for a script and its $1 and so on. */
#define stage_shell(stage, output, error, script, ...)                                    \
    stage_expect((stage), (forge_command){.argv = SCRIPT((script), "sh", ##__VA_ARGS__)}, \
                 (output), (error))
