/* Work for a child process, so that a plugin's crash or hang is an error here. */
#pragma once

#include "base/json.h"
#include "host/plugin.h"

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
char *isolate_run(Host *host, Isolated *job, GError **error);
/* The two halves of isolate_run(), for several children at once. */
gboolean isolate_start(Isolated *job, GError **error);
char *isolate_finish(Host *host, Isolated *job, GError **error);

/* What `describe` makes of the plugin in a file, which may crash or hang as it is loaded. */
cJSON *isolate_plugin(Host *host, const char *path, cJSON *(*describe)(const Plugin *plugin),
                      GError **error);
