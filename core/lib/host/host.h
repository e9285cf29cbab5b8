/* What every part of the library shares: the home folder, the plugins and the user's attention. */
#pragma once

#include <forge/plugin.h>
#include <glib.h>
#include <signal.h>

typedef enum { SAY_INFO, SAY_HEADING, SAY_GOOD, SAY_BAD, SAY_WARNING } Tone;

/* The library prints nothing; it tells a listener. Each callback may be NULL. */
typedef struct {
    void *user;
    void (*say)(void *user, Tone tone, const char *line);
    /* A step's output as it arrives. */
    void (*output)(void *user, forge_stream stream, const char *data, size_t length);
    /* A running step, several times a second. NULL `step` when it has ended. */
    void (*progress)(void *user, const char *step, double seconds, const char *last_line);
} Listener;

typedef struct {
    char *home;
    char *lib_dir; /* The installed lib/forge. */
    Listener listener;
    GHashTable *plugins; /* Path to Plugin: those loaded so far. */
    GMutex locks_guard;
    GArray *locks; /* Descriptors that supervisors hold until their processes are gone. */
    /* Set by the program's signal handler; work then stops with ERROR_STOPPED. */
    volatile sig_atomic_t stop_signal;
    volatile sig_atomic_t stop_count; /* A second signal stops a teardown too. */
    char *correlation_id;
    GHashTable *labels;
    GMutex warned_guard;
    GHashTable *warned; /* A set of messages. */
} Host;

Host *host_new(const char *lib_dir, Listener listener);
void host_free(Host *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)

/* Secrets are masked. */
void host_say(Host *host, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* A warning that is given only once in a command, however often its cause is met. */
void host_warn_once(Host *host, const char *message);
/* Fails once a signal has asked forge to stop. */
gboolean host_proceed(const Host *host, GError **error);
/* Sleeps, but fails as soon as a signal asks forge to stop. */
gboolean host_pause(const Host *host, double seconds, GError **error);
/* Seconds on a clock that never goes back. */
double host_clock(void);
