/* The value of a series at one commit, for the report. */
#pragma once

#include "belief.h"

/* From the commit's own runs, of which there must be one. */
forge_estimate estimate_at(const belief *self, size_t commit);
