/* The end of a search, for people. */
#pragma once

#include "bisect/bisect.h"
#include "frame/session.h"

/* Also adds "reproduce" to each culprit of the record. */
void view_bisect(const Session *session, const BisectRequest *request, const BisectResult *result);
