/* Keeps what is needed to understand a failure, under <dir>/<date>/<correlation id>/<case>/. */
#pragma once

#include "engine/log.h"
#include "engine/variables.h"
#include "fixtures.h"
#include "frame/session.h"

/* For one run. Threads may share it. */
typedef struct Archive Archive;

typedef struct {
    const char *id;
    guint attempt;
    const char *failed_expect, *detail;
    GPtrArray *fixtures;
    Fd log;
    gint64 log_start; /* The log counts from here to its end. */
    const char *reproduce;
} Failure;

/* `record` is the run's, with its id and commit. */
Archive *archive_new(const Session *session, const cJSON *record);
void archive_free(Archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

/* The on_fail.capture globs of the resolver's task. One that lacks a variable is left out. */
GPtrArray *archive_patterns(Resolver *resolver);
/* Makes the folder of one failed attempt, and copies into its artifacts/ the files that `captures`
 * find below `root`, never through a link, and only if written at `since` (files_clock) or later.
 */
char *archive_capture(Archive *archive, const char *id, const char *root, GPtrArray *captures,
                      gint64 since, GError **error);
/* Adds the log, fixtures, meta.json and lesson_hint.md to that folder. */
gboolean archive_describe(Archive *archive, const char *folder, const Failure *failure,
                          GError **error);
/* If anything was archived, gives each meta.json the verdict and writes `document` beside the
 * cases. Then removes what is older than keep_days. */
gboolean archive_finish(Archive *archive, const char *verdict, const cJSON *document,
                        GError **error);
