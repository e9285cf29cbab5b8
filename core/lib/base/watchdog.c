#include "base/watchdog.h"

#include "base/error.h"

#include <stdlib.h>
#include <unistd.h>

enum { TICK_MILLISECONDS = 20 };

static _Thread_local Watchdog *volatile entered;

static void on_tick(G_GNUC_UNUSED int signal) {
    Watchdog *watchdog = entered;
    if (!watchdog)
        return;
    watchdog->milliseconds -= TICK_MILLISECONDS * (1 + timer_getoverrun(watchdog->timer));
    if (watchdog->milliseconds > 0)
        return;
    entered = NULL;
    siglongjmp(watchdog->escape, 1);
}

gboolean watchdog_start(Watchdog *watchdog, GError **error) {
    /* With SA_NODEFER the jump leaves no signal blocked. */
    sigaction(WATCHDOG_SIGNAL,
              &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_NODEFER | SA_RESTART},
              NULL);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WATCHDOG_SIGNAL};
    event._sigev_un._tid = gettid(); /* The manual's sigev_notify_thread_id, which glibc lacks. */
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &watchdog->timer) != 0)
        return fail_errno(error, "cannot create a timer");
    const struct timespec tick = {.tv_nsec = TICK_MILLISECONDS * 1000000L};
    timer_settime(watchdog->timer, 0, &(struct itimerspec){tick, tick}, NULL);
    return TRUE;
}

void watchdog_stop(Watchdog *watchdog) {
    timer_delete(watchdog->timer);
}

void watchdog_enter(Watchdog *watchdog) {
    entered = watchdog;
}

void watchdog_leave(void) {
    entered = NULL;
}

void *watchdog_malloc(size_t size, G_GNUC_UNUSED void *unused) {
    Watchdog *watchdog = entered;
    watchdog_leave();
    void *block = malloc(size);
    watchdog_enter(watchdog);
    return block;
}

void watchdog_free(void *block, G_GNUC_UNUSED void *unused) {
    Watchdog *watchdog = entered;
    watchdog_leave();
    free(block);
    watchdog_enter(watchdog);
}
