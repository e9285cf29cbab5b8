#include "engine/source_env.h"

#include "base/error.h"
#include "base/list.h"
#include "host/retry.h"

#include <string.h>

/* Vendors' scripts print, read the caller's arguments, toggle `set -e`, change PATH and take any
 * descriptor that they like. So the two listings are written where the script cannot interfere. */
static const char program[] = "__forge_script=$1; set --\n"
                              "/usr/bin/env -0; printf '\\0'\n"
                              "{ source \"$__forge_script\"; } >&2\n"
                              "__forge_status=$?; set +eux; trap - EXIT\n"
                              "[ $__forge_status = 0 ] || exit $__forge_status\n"
                              "/usr/bin/env -0; printf '\\0'";

/* Reads one listing into a map, and returns what follows it, or NULL if it is cut short. */
static const char *read_listing(const char *entry, const char *end, GHashTable *variables) {
    static const char *const shell_own[] = {"_", "SHLVL", "PWD", "OLDPWD", NULL};
    for (; entry < end && *entry; entry += strlen(entry) + 1) {
        g_autofree char *name = g_strndup(entry, strcspn(entry, "="));
        if (!g_strv_contains(shell_own, name))
            string_map_set(variables, name, entry);
    }
    return entry < end ? entry + 1 : NULL;
}

static GPtrArray *differences(GHashTable *before, GHashTable *after) {
    GPtrArray *changes = strings_new();
    g_autoptr(GPtrArray) present = string_map_keys(after);
    EACH (char, name, present)
        if (g_strcmp0(g_hash_table_lookup(before, name), g_hash_table_lookup(after, name)) != 0)
            g_ptr_array_add(changes, g_strdup(g_hash_table_lookup(after, name)));
    g_autoptr(GPtrArray) earlier = string_map_keys(before);
    EACH (char, name, earlier)
        if (!g_hash_table_contains(after, name))
            g_ptr_array_add(changes, g_strdup(name));
    return changes;
}

static gboolean run_script(Execution *execution, Place *place, const char *script, GPtrArray *env,
                           const char *dir, GError **error) {
    const char *const *argv = ARGS("bash", "--norc", "-c", program, "bash", script);
    g_autoptr(GError) cause = NULL;
    for (int number = 1; !execution_run(execution, place, argv, strings_view(env), dir, &cause);
         number++) {
        if (place->spoiled || execution->log->failure ||
            !retry_is_due(execution->host, number, "source_env", &cause))
            return fail_with(error, &cause);
        g_string_truncate(execution->secret, 0);
        execution->timed_out = FALSE;
    }
    return TRUE;
}

GPtrArray *source_env_read(Execution *execution, Place *place, const char *script, GPtrArray *env,
                           GError **error) {
    g_autoptr(GString) listings = g_string_new(NULL);
    g_autofree char *dir = place_map(place, place->root);
    execution->secret = listings;
    gboolean ran =
        place_sync(place, error) && run_script(execution, place, script, env, dir, error);
    execution->secret = NULL;
    if (!ran)
        return NULL;
    g_autoptr(GHashTable) before = string_map_new();
    g_autoptr(GHashTable) after = string_map_new();
    const char *end = listings->str + listings->len;
    const char *second = read_listing(listings->str, end, before);
    g_autofree char *failure = execution_failure(execution, 0, dir);
    if (!failure && second && read_listing(second, end, after))
        return differences(before, after);
    error_set(error, ERROR_FAILED, "source_env %s %s", script,
              failure ? failure : "called exit, and so set nothing");
    return NULL;
}
