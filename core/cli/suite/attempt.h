/* One attempt of one case, in a fresh sandbox. */
#pragma once

#include "archive.h"
#include "cases.h"
#include "engine/job.h"

#define SANDBOXES_NOTE "sandboxes"

/* Runs attempts one after another. */
typedef struct {
    const Session *session;
    Engine *engine;
    Log *log;
    const char *sandboxes; /* The folder that holds them. */
    Archive *archive;      /* NULL keeps nothing. */
    GPtrArray *fixtures;   /* If set, used in place of the case's own. */
    GHashTable *captured;  /* By the tasks before the suite. */
    Fd transcript[2];
} Bench;

typedef struct {
    Report *report;      /* Of the part that failed, or else of the case's own steps. */
    char *failed_expect; /* NULL if it passed. */
    char *folder;        /* In the archive, or NULL. */
    double seconds;
} Attempt;

/* Opens a log called `name`. */
gboolean bench_open(Bench *bench, const Session *session, Engine *engine, const char *name,
                    GError **error);
void bench_close(Bench *bench);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_close)

/* FALSE if the case could not run or forge was stopped; its teardown has run even then. */
gboolean attempt_run(Bench *bench, const Case *item, guint number, Attempt *attempt,
                     GError **error);
void attempt_clear(Attempt *attempt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Attempt, attempt_clear)

/* The case's Fixture items. */
GPtrArray *attempt_fixtures(Engine *engine, const Case *item, GError **error);
/* Empties the tree's folder of sandboxes, and returns it. */
char *attempt_sandboxes(const Workspace *workspace, GError **error);
