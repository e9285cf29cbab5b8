/* What the commands that use a config have in common. */
#pragma once

#include "cli.h"
#include "engine/precheck.h"

/* The flags that set variables, and those of a command that runs steps. */
#define VARIABLE_FLAGS FLAG_OP, FLAG_ARG, FLAG_CS, FLAG_IP
#define RUN_FLAGS VARIABLE_FLAGS, FLAG_IN_PLACE, FLAG_DRY_RUN, FLAG_DAEMON
#define TEST_FLAGS                                                                   \
    FLAG_REPEAT, FLAG_REPEAT_AGG, FLAG_BASELINE, FLAG_COMPARE_LAST, FLAG_REGRESSION, \
        FLAG_FAIL_ON_REGRESSION

typedef struct {
    Cli *cli;
    Config *config;
    GHashTable *given;
    Engine *engine;
    GArray *jobs;      /* Job */
    GPtrArray *suites; /* The suites that the operands name, or NULL. */
    Store *store;      /* NULL unless session_need_store() was called. */
} Session;

/* The config that `repo` names. */
Config *session_load(const Cli *cli, const char *repo, GError **error);

/* Loads the config of the first operand. `moves` if the command works on other commits. */
Session *session_open(Cli *cli, gboolean moves, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* The task as a job, with --repeat and --repeat-agg. With `selectable`, --step applies. */
Job session_job(const Session *session, const Task *task, gboolean selectable);
void session_add(Session *session, const Task *task, gboolean selectable);
gboolean session_need_store(Session *session, GError **error);
/* Adds the jobs' mistakes to the config's problems. */
gboolean session_precheck(const Session *session, const GArray *jobs, Precheck *precheck,
                          GError **error);
/* Fails on those problems, or prints the variables; under --dry-run, the steps too. */
gboolean session_present(const Session *session, const Precheck *precheck, GError **error);
/* Both. */
gboolean session_check(Session *session, const GArray *jobs, GError **error);
/* Takes the workspace, in the command's name. */
gboolean session_acquire(Session *session, gboolean measures, GError **error);
/* The smallest change to report, in percent. */
double session_regression(const Session *session);
/* The command line "forge VERB REPO WORDS", which works from any folder. */
char *session_command(const Session *session, const char *verb, const char *const *words);
/* Likewise, with this command's variables.
 * With `sources`, which may be NULL, it names their commit unless they are dirty. */
char *session_reproduce(const Session *session, const char *verb, const char *const *words,
                        const Sources *sources);
