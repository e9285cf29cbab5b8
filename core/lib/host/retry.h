/* How often, and when, forge repeats what could not run. */
#pragma once

#include "host/host.h"

/* Call it after attempt `number`, from 1, has failed with *error. If another is due, says so, waits
 * and clears the error. `what` is the subject of "could not run", or NULL to say only the cause. */
gboolean retry_is_due(Host *host, int number, const char *what, GError **error);
