/* What happens when forge is told to stop, or a plugin brings it down. */
#pragma once

#include "host/host.h"

/* A request to stop sets host->stop_signal. A crash or exit() inside a plugin is reported with the
 * plugin's file, ends the running steps and exits with status 3. */
void signals_install(Host *host, gboolean json);
/* Must come before that host is freed. */
void signals_ignore_stops(void);

/* Work for a child process, so that a plugin's crash or hang is an error here. */
typedef struct {
    char *(*work)(void *user, GError **error); /* Returns text that is not empty, or fails. */
    void *user;
    const char *path; /* The plugin to blame. */
    double seconds;
    /* The rest is set here. */
    gboolean timed_out;
    int signal; /* That ended the child, or zero. */
    pid_t child;
    int reader;
    double deadline;
} Isolated;

/* Returns the text of the child's `work`. What is left of the child's process group is killed. */
char *signals_isolate(Host *host, Isolated *job, GError **error);
/* The two halves of signals_isolate(), for several children at once. */
gboolean signals_isolate_start(Isolated *job, GError **error);
char *signals_isolate_finish(Host *host, Isolated *job, GError **error);
