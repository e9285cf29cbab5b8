/* Reads a step's result, from what this run wrote and nothing older. */
#pragma once

#include "engine/plan.h"
#include "results/measurement.h"

/* The result files as they were before one run of a task. */
typedef struct Harvest Harvest;

Harvest *harvest_new(void);
void harvest_free(Harvest *harvest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harvest, harvest_free)

/* Notes the files that the plan's result paths find now as old. An earlier step may write them, so
 * call it before the first step. */
gboolean harvest_watch(Harvest *harvest, const Plan *plan, GError **error);
/* Says that a local file is a new copy of what no step just wrote. Its age then decides. */
void harvest_note_copy(Harvest *harvest, const char *local);
/* Around an attempt that may not count: what it wrote is then old too. */
gboolean harvest_mark(Harvest *harvest, GError **error);
gboolean harvest_discard(Harvest *harvest, GError **error);

/* `output` is the file that holds the step's standard output. */
gboolean harvest_read(Harvest *harvest, Engine *engine, const Plan *plan, const char *output,
                      Measurement *into, GError **error);
