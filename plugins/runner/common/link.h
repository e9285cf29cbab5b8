/* A program of this machine, ssh or srun, that leads to another. It does not outlive forge. */
#pragma once

#include "support.h"

#include <sys/types.h>

typedef struct {
    pid_t group;
    int input, lifeline;
    int outputs[2]; /* Its standard output and error; -1 once they have ended. */
    GMutex writing;
    GCond closing;
    GThread *heart;
    const char *beat;
    double period;
} Link;

/* `scrap` is a folder to remove should forge die, or NULL. */
Link *link_start(const char *const *argv, char *const *env, const char *scrap, GError **error);
/* The far side is running. Sends it `beat` every `period` seconds, whatever forge is busy with. */
void link_keep_alive(Link *link, const char *beat, double period);
/* A link that has ended takes nothing, which shows as the end of its output. */
void link_write(Link *link, const char *data, size_t length);
void link_close_input(Link *link);
/* Waits for output, and appends it to the two buffers. Returns whether anything happened. */
gboolean link_read(Link *link, GString *const *into, int milliseconds);
/* Gives it some seconds to end by itself, then ends it. */
void link_end(Link *link, double seconds);
