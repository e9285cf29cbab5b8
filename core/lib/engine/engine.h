/* The state that the tasks of one command share: variables, runners and the tree in use. */
#pragma once

#include "config/config.h"
#include "host/place.h"
#include "results/baseline.h"
#include "workspace/workspace.h"

typedef struct Log Log;
typedef struct Report Report;

/* One attempt of a suite's case. Its tasks share a log, a sandbox and what they leave running. */
typedef struct {
    const char *sandbox, *tmp;
    GHashTable *variables; /* The case's own, which outrank all others. */
    Log *log;
    const Fd *transcript;  /* If set, two files that receive standard output and error. */
    gboolean tearing_down; /* One signal does not stop its steps. */
} Scene;

typedef struct {
    Host *host;
    const Config *config;
    Workspace *workspace;
    GHashTable *given;    /* Variables from the command line. */
    GHashTable *captured; /* Name to value; NULL if its step ran and the pattern did not match. */
    char *timestamp;
    GPtrArray *places;
    size_t worker;
    gboolean is_worker; /* It runs on a thread of its own. */
    gboolean borrows_workspace;
    const char *device;    /* The card that it leased last, or NULL. */
    gboolean keeps_device; /* It waits for that card again, because cards differ. */
    gboolean spoiled;      /* The task lost what its steps left running, so must begin again. */
    const Scene *scene;    /* NULL but during a case. */
    GHashTable
        *sourced;     /* What each source_env script changed, until it may have changed itself. */
    guint log_number; /* Tells apart the logs that start within one second. */
    char *log_second;
    gboolean quiet; /* Says nothing of single steps. */
} Engine;

/* One task to run. */
typedef struct Job Job;
struct Job {
    const Task *task;
    GPtrArray *only;    /* The names of the steps to run. NULL for all. */
    gboolean unvouched; /* It builds on a machine of whose installs the ledger knows nothing. */
    guint repeat;
    Aggregate repeat_aggregate;
    /* If set, runs in place of the task's steps, as an attempt of a case does. */
    Report *(*run)(Engine *engine, const Job *job, GError **error);
    void *user;
};

/* `given` is borrowed. */
Engine *engine_new(Host *host, const Config *config, TreeMode mode, GHashTable *given);
/* An engine with runners of its own. It takes `workspace`, or with NULL works in the parent's. */
Engine *engine_new_worker(const Engine *parent, size_t worker, Workspace *workspace);
/* Opens the runners of a task, which may be NULL: a fork is safest while there is one thread. */
gboolean engine_prepare(Engine *engine, const Task *task, GError **error);
void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)

/* All steps, as often as the config says. */
Job job_for(const Task *task);
gboolean job_includes(const Job *job, const Step *step);

/* Where the step runs in the tree in use. */
Place *engine_place(Engine *engine, const Step *step, GError **error);
/* Where the task's work is done: its first place that is not this machine, or else its first. */
Place *engine_main_place(Engine *engine, const Task *task, GError **error);
/* A step has run at this place, and may have changed the tree that the others mirror. */
void engine_note_step(Engine *engine, const Place *place);
/* Call it when attempt `number` of a whole task has failed with *error. If another may help, waits
 * for it and clears the error. */
gboolean engine_starts_over(Engine *engine, int number, const char *name, GError **error);
/* What a stored run must share with a run of this task to be compared with it. */
gboolean engine_likeness(Engine *engine, const Task *task, Likeness *likeness, GError **error);
/* Ends all that steps have left running. */
void engine_settle(Engine *engine);
/* Starts afresh, as after a change of commit: no captures, and a new {timestamp}. */
void engine_reset(Engine *engine);
/* Those of the `used` variables that the command line or vars set, with digests for their values.
 */
cJSON *engine_settings(const Engine *engine, GHashTable *used);
/* The name of one of such settings that has another value now, or NULL. */
const char *engine_changed_setting(const Engine *engine, const cJSON *settings);
/* Whether a variable only says which operator is meant, or where it goes. */
gboolean engine_is_selector(const char *name);
/* Whether a record's "variables" would have this one. */
gboolean engine_records_variable(const char *name, const char *value);
/* The value of --op, or else of vars.op_name as it is written. NULL if there is none. */
const char *engine_op(const Engine *engine);
void engine_say(const Engine *engine, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
