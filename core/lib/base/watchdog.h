/* Ends a library call that takes too much processor time and has no way to be stopped. The time is
 * the thread's own, so a busy machine changes nothing. */
#pragma once

#include <glib.h>
#include <setjmp.h>
#include <signal.h>
#include <time.h>

#define WATCHDOG_SIGNAL SIGVTALRM

typedef struct {
    /* Set this with sigsetjmp(escape, 0) before the first watchdog_enter(). */
    sigjmp_buf escape;
    volatile sig_atomic_t milliseconds; /* What is left. The owner sets it, and may renew it. */
    timer_t timer;
} Watchdog;

gboolean watchdog_start(Watchdog *watchdog, GError **error);
void watchdog_stop(Watchdog *watchdog);
/* Time counts only between these two, where the code must hold no lock and own no memory. */
void watchdog_enter(Watchdog *watchdog);
void watchdog_leave(void);

/* For that library to allocate with, since no jump may leave malloc(). */
void *watchdog_malloc(size_t size, void *unused);
void watchdog_free(void *block, void *unused);
