/* The state of the ssh runner: one work tree, and its mirror on one host. */
#pragma once

#include "../common/crew.h"
#include "connection.h"
#include "manifest.h"

/* The start of the name of a file that is still arriving. */
#define ARRIVING ".forge-fetch-"

/* In one request. */
enum { PATHS_AT_ONCE = 400 };

typedef struct {
    forge_context *ctx;
    const forge_place *place;
    const char *host;
    Connection *connection;
    Crew crew;
    char *folder, *tree;  /* There: forge's own folder, and the mirror in it. */
    char *state, *roster; /* Here: the folders of the manifest and of the host's agents. */
    Manifest *manifest;   /* As of the last sync. NULL before the first. */
    GHashTable *tracked;  /* NULL until survey_tracked(). */
    gboolean mid_task;    /* A command has run since the place last settled. */
    gint64 steady;        /* From this monotonic time on, a write there gets a new file time. */
    char *answer;         /* The last string returned. */
} Board;

/* Asks an agent that has nothing running. Returns it, for its message. `out` may be NULL. */
Agent *board_ask(Board *board, const GString *request, GString *out, GError **error);
/* Calls FUNCTION TREE PATH... of files.sh, for any number of paths. */
gboolean board_apply(Board *board, const char *function, GPtrArray *paths, GError **error);
/* Fails unless the remote folder is still the one that this place has been working in. */
gboolean board_check_folder(Board *board, Agent *agent, GError **error);
/* Sets *kept to whether the remote folder is the one that the manifest describes. */
gboolean board_is_kept(const Board *board, Agent *agent, const Manifest *manifest, gboolean *kept,
                       GError **error);
/* Whether a file of the local tree is only a copy: it was first made there, and never changed here.
 */
gboolean board_owns_copy(const Board *board, const char *relative);
/* The far side's time, from an agent's `ok`. */
gint64 board_time(const Agent *agent);
/* Sees to it that the next command, if it rewrites a file of this time, gives it another. */
void board_outwait(Board *board, gint64 time, gint64 now);
/* The rest of `path` below the folder, without its first '/'. NULL if it is not surely below. */
const char *path_inside(const char *folder, const char *path);

/* As the calls of forge_runner. */
gboolean board_sync(Board *board, GError **error);
gboolean board_stat(Board *board, const char *pattern, forge_file_fn each, void *user,
                    GError **error);
char *board_fetch(Board *board, const char *path, GError **error);
