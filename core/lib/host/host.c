#include "host/host.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "host/plugin.h"

#include <time.h>

Host *host_new(const char *lib_dir, Listener listener) {
    Host *host = g_new0(Host, 1);
    const char *home = g_getenv("FORGE_HOME");
    host->home = home && *home ? g_canonicalize_filename(home, NULL)
                               : g_build_filename(g_get_home_dir(), ".forge", NULL);
    host->lib_dir = g_strdup(lib_dir);
    host->listener = listener;
    host->labels = string_map_new();
    host->plugins =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)plugin_free);
    host->warned = string_map_new();
    g_mutex_init(&host->warned_guard);
    g_mutex_init(&host->locks_guard);
    host->locks = g_array_new(FALSE, FALSE, sizeof(int));
    return host;
}

void host_free(Host *host) {
    g_hash_table_unref(host->plugins);
    g_array_unref(host->locks);
    g_mutex_clear(&host->locks_guard);
    g_hash_table_unref(host->labels);
    g_hash_table_unref(host->warned);
    g_mutex_clear(&host->warned_guard);
    g_free(host->correlation_id);
    g_free(host->home);
    g_free(host->lib_dir);
    g_free(host);
}

void host_say(Host *host, Tone tone, const char *format, ...) {
    if (!host->listener.say)
        return;
    FORMAT_ARGUMENTS(line, format);
    g_autofree char *masked = mask_text(line);
    host->listener.say(host->listener.user, tone, masked);
}

void host_warn_once(Host *host, const char *message) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&host->warned_guard);
    if (g_hash_table_replace(host->warned, g_strdup(message), NULL))
        host_say(host, SAY_WARNING, "%s", message);
}

gboolean host_proceed(const Host *host, GError **error) {
    return !host->stop_signal ||
           fail(error, ERROR_STOPPED, "stopped by signal %d", (int)host->stop_signal);
}

gboolean host_pause(const Host *host, double seconds, GError **error) {
    for (double end = host_clock() + seconds; !host->stop_signal && host_clock() < end;)
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * CLAMP(end - host_clock(), 0, 0.1))},
                  NULL);
    return host_proceed(host, error);
}

double host_clock(void) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}
