/* Finds the commits that broke or slowed a test, and proves it. */
#pragma once

#include "bisect/finding.h"

typedef struct {
    const char *good, *bad; /* Full hashes. */
    const char *base;       /* Their merge base. */
    const Task *build;      /* NULL if nothing is built. */
    Job test;               /* With a NULL task, the build is the test. */
    const char *case_id;    /* NULL unless the test is a suite's case. */
    const char *definition; /* What the test depends on beside the config, or "". */
    BisectConfig settings;
    guint jobs; /* How many commits are probed at once. */
    gboolean first_parent, restart;
} BisectRequest;

typedef struct {
    Finding *finding;
    Prober *prober; /* With all the probes. */
    Symptom symptom;
    cJSON *record;
} BisectResult;

void bisect_result_clear(BisectResult *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BisectResult, bisect_result_clear)

/* The caller holds the workspace. A search that an error ends resumes when it is asked for again.
 * If only storing the record fails, `result` is complete. */
gboolean bisect_run(Engine *engine, Store *store, const BisectRequest *request,
                    BisectResult *result, GError **error);
