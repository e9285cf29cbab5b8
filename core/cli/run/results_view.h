/* Results as tables. */
#pragma once

#include "frame/screen.h"
#include "results/compare.h"

void view_results(Screen *screen, const Measurement *measurement);
/* `changes` holds Change. `regression` is the percentage that they were judged against. */
void view_changes(Screen *screen, GPtrArray *changes, double regression);
