#include "host/retry.h"

#include "base/error.h"

enum { MOST_ATTEMPTS = 3 };
static const double FIRST_PAUSE_SECONDS = 1;

gboolean retry_is_due(Host *host, int number, const char *what, GError **error) {
    if (error_code(*error) != ERROR_BROKEN)
        return FALSE;
    g_autoptr(GError) cause = g_steal_pointer(error);
    if (!host_proceed(host, error))
        return FALSE;
    if (number == MOST_ATTEMPTS)
        return what ? fail(error, ERROR_BROKEN, "'%s' could not run in %d attempts: %s", what,
                           number, cause->message)
                    : fail(error, ERROR_BROKEN, "%s (%d attempts)", cause->message, number);
    double pause = FIRST_PAUSE_SECONDS * number;
    g_autofree char *subject = what ? g_strdup_printf("'%s' could not run: ", what) : g_strdup("");
    host_say(host, SAY_WARNING, "%s%s; trying again in %g s", subject, cause->message, pause);
    return host_pause(host, pause, error);
}
