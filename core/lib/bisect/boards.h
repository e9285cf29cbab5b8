/* Puts numbers from different machines on the scale of the first.
 *
 * A strategy allows for cards that differ by a few percent. Two boards may differ by half, which
 * it would take for a regression. So a machine's numbers are multiplied by what its runs of a
 * commit lack against the runs of that commit elsewhere. */
#pragma once

#include "bisect/probe.h"

/* How many such runs settle a machine's scale. */
enum { BOARD_RUNS = 3 };

/* Call it with each probe that has joined the prober's. It may also scale earlier ones. */
void boards_level(Prober *prober, Probe *probe);
/* The commit that the seat should test to settle its machine's scale, or NULL. It is given once for
 * each machine. */
const char *boards_anchor(Prober *prober, const Seat *seat);
