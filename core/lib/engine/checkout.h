/* Takes the engine to another commit and back. */
#pragma once

#include "engine/engine.h"
#include "engine/report.h"

/* Waits for the commands in the way. `measures` if this one builds or measures. */
gboolean checkout_acquire(Engine *engine, gboolean measures, const char *holder, GError **error);
/* `slot` picks the private worktree. */
gboolean checkout_move(Engine *engine, const char *commit, guint slot, GError **error);
/* Restores the user's checkout if it was moved. Call it after a failure too: it adds to *error. */
gboolean checkout_release(Engine *engine, GError **error);
/* After a test: marks its record dirty if the checkout was edited or moved meanwhile. */
gboolean checkout_confirm(const Engine *engine, cJSON *record, GError **error);
/* Turns a task's failure into an error. `where` follows "failed", and may be "". */
gboolean checkout_fail(const Engine *engine, const Task *task, const Report *report,
                       const char *where, GError **error);
/* What to try when a build fails in a private worktree that lacks ignored files, or NULL. */
char *checkout_advice(const Engine *engine);
