#include "sandbox.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "fixtures.h"

#include <sys/stat.h>
#include <unistd.h>

static gboolean furnish(const Sandbox *sandbox, GPtrArray *fixtures, GError **error) {
    if (!file_make_folder(sandbox->shelf, error))
        return FALSE;
    if (mkdir(sandbox->path, 0700) != 0 || mkdir(sandbox->tmp, 0700) != 0)
        return fail_errno(error, "cannot create the sandbox %s", sandbox->path);
    EACH (Fixture, fixture, fixtures)
        if (!fixture_copy(fixture, sandbox->path, error))
            return FALSE;
    return TRUE;
}

static gboolean mirror_at(Sandbox *sandbox, Place *place, GError **error) {
    Place *annex = place_annex(place, sandbox->shelf, error);
    if (!annex || g_ptr_array_find(sandbox->mirrors, annex, NULL))
        return annex != NULL;
    g_ptr_array_add(sandbox->mirrors, annex);
    g_autofree char *path = place_map(annex, sandbox->path);
    g_autofree char *tmp = place_map(annex, sandbox->tmp);
    annex->synced = FALSE;
    /* A runner need not mirror an empty folder. */
    g_autoptr(GString) made =
        place_sync(annex, error) ? place_ask(annex, ARGS("mkdir", "-p", path, tmp), error) : NULL;
    return made != NULL;
}

static gboolean mirror_for(Sandbox *sandbox, Engine *engine, const Task *task, GError **error) {
    if (task)
        EACH (Step, step, task->steps) {
            Place *place = engine_place(engine, step, error);
            if (!place || (place->mirrors && !mirror_at(sandbox, place, error)))
                return FALSE;
        }
    return TRUE;
}

gboolean sandbox_open(Sandbox *sandbox, Engine *engine, const char *sandboxes,
                      const Definition *definition, GPtrArray *fixtures, GError **error) {
    /* A new name, since another machine may still have the sandboxes of a run that was killed. */
    g_autofree char *id = text_random_id();
    sandbox->shelf = g_strdup_printf("%s/%zu", sandboxes, engine->worker);
    sandbox->path = g_strdup_printf("%s/%.10s", sandbox->shelf, id);
    sandbox->tmp = g_strconcat(sandbox->path, ".tmp", NULL);
    sandbox->mirrors = g_ptr_array_new();
    return furnish(sandbox, fixtures, error) &&
           mirror_for(sandbox, engine, definition->setup, error) &&
           mirror_for(sandbox, engine, definition->body, error) &&
           mirror_for(sandbox, engine, definition->teardown, error);
}

void sandbox_clear_mirrors(const Sandbox *sandbox) {
    static const char script[] = "rm -rf \"$0\"/* || { chmod -R u+rwX \"$0\"; rm -rf \"$0\"/*; }";
    EACH (Place, annex, sandbox->mirrors) {
        g_autofree char *shelf = place_map(annex, annex->root);
        g_autoptr(GString) removed =
            annex->mirrors ? place_ask(annex, ARGS("sh", "-c", script, shelf), NULL) : NULL;
        place_settle(annex);
    }
}

void sandbox_clear(Sandbox *sandbox) {
    if (!sandbox->path)
        return;
    /* One that cannot be removed, as of a case that used sudo, is in no other's way. */
    file_remove_tree(sandbox->path, NULL);
    file_remove_tree(sandbox->tmp, NULL);
    rmdir(sandbox->shelf);
    g_ptr_array_unref(sandbox->mirrors);
    g_free(sandbox->path);
    g_free(sandbox->tmp);
    g_free(sandbox->shelf);
}
