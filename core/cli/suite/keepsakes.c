#include "keepsakes.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "host/files.h"

#include <string.h>

enum { PATHS_AT_ONCE = 200 };

typedef struct {
    GPtrArray *globs; /* One for each file. */
    char *folder;     /* Where they came to: outside the work tree, one of the runner's. */
} Fetched;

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
                             Fetched *fetched, GError **error) {
    g_autoptr(GPtrArray) argv = strings_borrow(
        ARGS("sh", "-c", "cd \"$0\" && exec realpath -z --relative-to=. -- \"$@\"", root));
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
        g_ptr_array_add(fetched->globs, path_escape_glob(name));
        if (!fetched->folder && g_str_has_suffix(local, name))
            fetched->folder = g_strndup(local, strlen(local) - strlen(name) - 1);
    }
    return TRUE;
}

static gboolean fetch_from(Place *place, const char *local_root, GPtrArray *patterns, gint64 since,
                           Fetched *fetched, GError **error) {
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

gboolean keepsakes_fetch(Engine *engine, const Task *task, const Step *failed, char **root,
                         GPtrArray *patterns, gint64 since, GError **error) {
    g_autoptr(GPtrArray) visited = g_ptr_array_new();
    g_autoptr(GPtrArray) globs = strings_new();
    Fetched fetched = {globs, NULL};
    gboolean done = TRUE, failed_there = FALSE;
    for (guint i = 0; done && i < task->steps->len; i++) {
        Place *place = engine_place(engine, task->steps->pdata[i], error);
        done = place != NULL;
        if (!place || !place->mirrors)
            continue;
        failed_there |= task->steps->pdata[i] == failed;
        done = g_ptr_array_find(visited, place, NULL) ||
               fetch_from(place, *root, patterns, since, &fetched, error);
        g_ptr_array_add(visited, place);
    }
    if (failed_there) {
        g_ptr_array_set_size(patterns, 0);
        g_ptr_array_extend(patterns, globs, strings_copy, NULL);
    }
    if (failed_there && fetched.folder)
        text_replace(root, g_steal_pointer(&fetched.folder));
    g_free(fetched.folder);
    return done;
}
