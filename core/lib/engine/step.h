/* Runs one planned step and judges it. */
#pragma once

#include "engine/harvest.h"
#include "engine/log.h"

typedef struct {
    /* Given: */
    Engine *engine;
    const Task *task;
    const Plan *plan;
    const cJSON *settings; /* Of this step and those before it. */
    Log *log;
    Harvest *harvest;
    GPtrArray *sourced;   /* The changes of source_env, or NULL. */
    gboolean up_to_date;  /* Its artifacts may be ones that it did not write. */
    GPtrArray *artifacts; /* Receives their paths. */
    Measurement *results; /* Receives its result. */
    /* Set: */
    char *failure; /* NULL if the step succeeded. */
    char *tail;    /* The end of its output, after a failure. May be NULL. */
    gboolean timed_out, lacks_artifacts;
    int exit_code; /* -1 unless it exited. */
    double seconds, queued_seconds;
} StepRun;

void step_run_clear(StepRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepRun, step_run_clear)

/* FALSE if it could not run, after some retries, or forge was stopped. */
gboolean step_run(StepRun *run, GError **error);
