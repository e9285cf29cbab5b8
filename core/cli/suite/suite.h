/* A run of suites, from its files to its verdict. */
#pragma once

#include "cases.h"
#include "engine/precheck.h"
#include "frame/session.h"
#include "junit.h"

/* Reads the suite files of the tree in use or, if that has none or `from_checkout`, the user's. */
Cases *suite_load(const Engine *engine, gboolean from_checkout, GError **error);
/* The Case items that the task and the command line select. None is an error. */
GPtrArray *suite_select(const Session *session, const Cases *cases, const Task *task,
                        GError **error);
/* Checks the selected cases, and fails on any mistake in the config or in any suite file. */
gboolean suite_precheck(Precheck *precheck, const Cases *cases, GPtrArray *selected,
                        gboolean keeps_plans, GError **error);

/* The suites of one command. */
typedef struct {
    Cases *cases;
    GHashTable *selections; /* The Task of each suite job to its cases. */
    Junit junit;
} Suites;

/* Adds the run's document to `documents`. A verdict of fail is an ERROR_FAILED. */
gboolean suite_run(const Session *session, Suites *suites, const Task *task, cJSON *documents,
                   GError **error);
/* Completes the document of a run that judged no case. It is not stored. */
void suite_abandon(const Host *host, cJSON *record, const char *reason);
