/* Finds where a noisy series changes its level. */
#pragma once

#include "history/history.h"

/* The chance of a false change point among all the trends of a timeline. */
#define LEVELS_RISK 0.01

/* Fills trend->shifts and trend->noise. `regression` is the smallest change to report, in percent,
 * and `risk` this trend's share of LEVELS_RISK. */
void levels_find(Trend *trend, double regression, double risk);
