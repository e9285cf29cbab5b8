/* A timeline for the terminal, and for a spreadsheet. */
#pragma once

#include "chronicle.h"

void view_history(const Session *session, const Timeline *timeline);
/* Writes to stdout. */
void view_history_csv(const Timeline *timeline);
void view_left_out(const Session *session, const Runs *runs);
