/* What the commands that show history have in common. */
#pragma once

#include "history/history.h"
#include "session.h"

#define HISTORY_FLAGS FLAG_TYPE, FLAG_OP, FLAG_LIMIT, FLAG_REGRESSION

/* The history that HISTORY_FLAGS select. Opens session->store. */
Timeline *chronicle_read(Session *session, GError **error);
/* The forge bisect command that would pin a shift. NULL if bisect cannot, as for an improvement. */
char *chronicle_bisect_command(const Session *session, const Trend *trend, const Shift *shift);
