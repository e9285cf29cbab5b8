/* Listings of both trees, each a table of a relative path to its Entry. */
#pragma once

#include "board.h"

/* All that is mirrored: not .git, FORGE_HOME or what `exclude` names. */
GHashTable *survey_local(const Board *board, GError **error);
/* Has at least the paths of `wanted`, or with NULL all. Sets *now to the far side's time. */
GHashTable *survey_remote(Board *board, GPtrArray *wanted, gint64 *now, GError **error);
/* The set of the paths that git tracks, empty outside git. It lasts until the next sync. */
GHashTable *survey_tracked(Board *board);
