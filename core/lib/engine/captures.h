/* Variables taken from a step's output, and remembered for when that step does not run. */
#pragma once

#include "engine/engine.h"

/* A captured path in a mirror is also kept under this name, as the path in the local tree. */
char *captures_alias(const char *name);
/* Matches the step's patterns against the file `output`. `settings` are those that it ran with. */
gboolean captures_take(Engine *engine, const Step *step, Place *place, const cJSON *settings,
                       const char *output, GError **error);
/* Marks the step's variables as not captured, so that none is left from an earlier run. */
void captures_forget(Engine *engine, const Step *step);
/* The latest step that captures `name`, before `step` in its task or else in the build. */
const Step *captures_lender(const Engine *engine, const Task *task, const Step *step,
                            const char *name);
/* Sets *value to what the step last captured at this commit and with the present settings, or to
 * NULL. */
gboolean captures_recall(Engine *engine, const Step *step, const char *name, char **value,
                         GError **error);
