/* A run of cases, for people. */
#pragma once

#include "frame/screen.h"
#include "verdict.h"

/* `left_out` holds the ids of required cases that did not run. */
void summary_print(Screen *screen, const Judgement *judgement, GPtrArray *left_out,
                   const cJSON *record);
