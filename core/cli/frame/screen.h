/* All that forge prints for people. Colour and the progress line appear only on a terminal. */
#pragma once

#include "host/host.h"

#include <stdio.h>

typedef struct {
    FILE *out;   /* stdout, or stderr under --json. */
    GMutex lock; /* Cases run on several threads. */
    gboolean verbose;
    gboolean muted; /* Only errors are shown. */

    gboolean live;        /* stderr can show a progress line. */
    gboolean progressing; /* It is showing one. */
    gboolean open_line;   /* A step's output ended without a newline. */

} Screen;

void screen_init(Screen *screen, gboolean json, gboolean verbose);
Listener screen_listener(Screen *screen);

/* One line. Warnings go to stderr. */
void screen_say(Screen *screen, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void screen_error(Screen *screen, const char *message);
/* The number of columns that the text takes. */
size_t screen_width(const char *text);
