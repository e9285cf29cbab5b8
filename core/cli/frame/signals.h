/* What happens when forge is told to stop, or a plugin brings it down. */
#pragma once

#include "host/host.h"

/* A request to stop sets host->stop_signal. A crash or exit() inside a plugin is reported with the
 * plugin's file, ends the running steps and exits with status 3. */
void signals_install(Host *host, gboolean json);
/* Must come before that host is freed. */
void signals_ignore_stops(void);
/* In a child process: a plugin's crash is written to `parent`, and not to the screen. */
void signals_report_to(int parent);
