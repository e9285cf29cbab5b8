/* What the commands that show history have in common. */
#pragma once

#include "bisect/bisect.h"
#include "history/history.h"
#include "session.h"

#define HISTORY_FLAGS FLAG_TYPE, FLAG_OP, FLAG_LIMIT, FLAG_REGRESSION

/* The history that HISTORY_FLAGS select, up to the commit of the second operand or else HEAD. Opens
 * session->store. */
Timeline *chronicle_read(Session *session, GError **error);
/* The forge bisect command that would pin a shift. NULL if bisect cannot, as for an improvement. */
char *chronicle_bisect_command(const Session *session, const Trend *trend, const LevelShift *shift);
/* Likewise for a test that fails at its newest commit. NULL if it does not, or has never passed. */
char *chronicle_failure_command(const Session *session, const Track *track, const Health *health);
/* The good end for a search that names none, of the case `case_id` if that is not NULL. */
char *chronicle_known_good(const Session *session, const BisectRequest *request,
                           const char *case_id, GError **error);
