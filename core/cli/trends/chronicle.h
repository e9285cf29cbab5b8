/* What the commands that show history have in common. */
#pragma once

#include "bisect/bisect.h"
#include "frame/session.h"
#include "history/streak.h"

enum { SHORT_ID = 12 };

#define HISTORY_FLAGS FLAG_TYPE, FLAG_OP, FLAG_LIMIT, FLAG_REGRESSION
#define SHALLOW_ADVICE "This clone is shallow: git fetch --unshallow brings the older commits"

/* For the test runs up to `tip`, within --limit. */
RunQuery chronicle_query(const Session *session, const char *tip);
/* The history that HISTORY_FLAGS select, up to the commit of the second operand or else HEAD. Opens
 * session->store. */
Timeline *chronicle_read(Session *session, GError **error);
/* The forge bisect command that would pin a shift. NULL if bisect cannot, as for an improvement. */
char *chronicle_bisect_command(const Session *session, const Trend *trend, const LevelShift *shift);
/* For a failing streak: a bisect, or if no run was good, the run again. `flag` is FLAG_TYPE or
 * FLAG_CASE, and `test` its value. */
char *chronicle_next_step(const Session *session, const Streak *streak, Flag flag,
                          const char *test);
/* The good end for a search that names none. */
char *chronicle_known_good(const Session *session, const BisectRequest *request, GError **error);
