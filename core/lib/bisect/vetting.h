/* Catches a board or card of a parallel search on which every commit fails, or has begun to. Its
 * failures would pass for those of the commits that it happened to get. */
#pragma once

#include "bisect/probe.h"

/* Has each seat whose last probes failed test the good end: after a few commits, or at once when
 * the search is `over`. One that fails there, where another passes, is an ERROR_BROKEN. */
gboolean vetting_run(Prober *prober, guint width, const char *good, gboolean over, GError **error);
