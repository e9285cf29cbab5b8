#include "keepsakes.h"

#include "base/error.h"
#include "base/list.h"
#include "host/files.h"

#include <string.h>

enum { PATHS_AT_ONCE = 200 };

/* Adds the names, relative to `root`, of the files that are new enough. */
static gboolean find(Place *place, const char *root, const char *written, gint64 since,
                     GPtrArray *names, GError **error) {
    g_autofree char *base = path_escape_glob(root);
    g_autofree char *pattern = g_canonicalize_filename(written, base);
    g_autoptr(GPtrArray) files = place_stat(place, pattern, error);
    if (!files)
        return FALSE;
    EACH (PlaceFile, file, files) {
        const char *name = path_below(root, file->path);
        if (name && *name && file->age <= files_seconds_since(since))
            g_ptr_array_add(names, g_strdup(name + 1));
    }
    return TRUE;
}

/* A runner's listing follows links, so the place is asked which of the names have none. */
static gboolean fetch_direct(Place *place, const char *root, GPtrArray *names, guint first,
                             GPtrArray *fetched, GError **error) {
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    for (const char *const *word =
             ARGS("sh", "-c", "cd \"$0\" && exec realpath -z --relative-to=. -- \"$@\"", root);
         *word; word++)
        g_ptr_array_add(argv, (char *)*word);
    for (guint i = first; i < MIN(names->len, first + PATHS_AT_ONCE); i++)
        g_ptr_array_add(argv, names->pdata[i]);
    g_autoptr(GString) real = place_ask(place, strings_view(argv), error);
    if (!real)
        return FALSE;
    for (const char *name = real->str; name < real->str + real->len; name += strlen(name) + 1) {
        if (!strings_contain(names, name))
            continue;
        g_autofree char *path = g_build_filename(root, name, NULL);
        g_autofree char *local = place_fetch(place, path, error);
        if (!local)
            return FALSE;
        g_ptr_array_add(fetched, path_escape_glob(name));
    }
    return TRUE;
}

static gboolean fetch_from(Place *place, const char *local_root, GPtrArray *patterns, gint64 since,
                           GPtrArray *fetched, GError **error) {
    g_autofree char *root = place_map(place, local_root);
    g_autoptr(GPtrArray) names = strings_new();
    EACH (char, written, patterns)
        if (capture_is_confined(written) && !find(place, root, written, since, names, error))
            return FALSE;
    for (guint first = 0; first < names->len; first += PATHS_AT_ONCE)
        if (!fetch_direct(place, root, names, first, fetched, error))
            return FALSE;
    return TRUE;
}

gboolean keepsakes_fetch(Engine *engine, const Task *task, const Step *failed, const char *root,
                         GPtrArray *patterns, gint64 since, GError **error) {
    g_autoptr(GPtrArray) visited = g_ptr_array_new();
    g_autoptr(GPtrArray) fetched = strings_new();
    gboolean failed_there = FALSE;
    EACH (Step, step, task->steps) {
        Place *place = engine_place(engine, step, error);
        if (!place)
            return FALSE;
        failed_there |= step == failed && place->mirrors;
        if (!place->mirrors || g_ptr_array_find(visited, place, NULL))
            continue;
        g_ptr_array_add(visited, place);
        if (!fetch_from(place, root, patterns, since, fetched, error))
            return FALSE;
    }
    if (failed_there) {
        g_ptr_array_set_size(patterns, 0);
        g_ptr_array_extend(patterns, fetched, strings_copy, NULL);
    }
    return TRUE;
}
