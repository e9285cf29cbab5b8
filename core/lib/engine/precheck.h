/* Finds every mistake in some jobs before the first of them runs. */
#pragma once

#include "engine/engine.h"

typedef struct {
    Engine *engine;
    gboolean lenient;    /* For validating: opens no runner, and lets variables be missing. */
    GPtrArray *plans;    /* The Plan of each step that would run, with captures left as {name}. */
    GHashTable *used;    /* The variables that they use, with their values. */
    GHashTable *missing; /* Those that have none. */
    GHashTable *pending; /* Those that the jobs so far capture. */
    gint64 room; /* For expanded text. Below zero, that is reported and nothing more is checked. */
} Precheck;

Precheck precheck_start(Engine *engine, gboolean lenient);
void precheck_clear(Precheck *precheck);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Precheck, precheck_clear)

/* Takes the step's captures to be there for all that is checked later. */
void precheck_expect_captures(Precheck *precheck, const Step *step);
/* Adds the mistakes in the job's plugins and variables to `problems`. FALSE if forge is at fault.
 */
gboolean precheck_job(Precheck *precheck, const Job *job, Problems *problems, GError **error);
/* Likewise for one more text of a step, and says whether all its variables have values. */
gboolean precheck_text(Precheck *precheck, const Task *task, const Step *step, const char *key,
                       const char *text, Problems *problems);
