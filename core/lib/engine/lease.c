#include "engine/lease.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

static const double RETRY_SECONDS = 0.02;

/* A card of another machine is another card. */
static char *lease_path(const Devices *devices, const Place *place, const char *id) {
    gboolean here = place_is_local(place);
    g_autofree char *machine =
        here ? g_strdup("") : text_digest(place->board ? place->board : place->machine, NULL);
    return g_strdup_printf("%s/forge-device-%s%s%s.lock", devices->lock_dir, machine,
                           here ? "" : "-", id);
}

/* Each worker starts at a card of its own. One that keeps its card has only that. */
static GPtrArray *wanted_ids(const Engine *engine) {
    const GPtrArray *all = engine->config->devices.ids;
    GPtrArray *ids = g_ptr_array_new();
    if (engine->keeps_device && engine->device)
        g_ptr_array_add(ids, (char *)engine->device);
    else
        for (guint i = 0; i < all->len; i++)
            g_ptr_array_add(ids, all->pdata[(engine->worker + i) % all->len]);
    return ids;
}

static gboolean announce(const Engine *engine, const Place *place, GPtrArray *ids, GError **error) {
    EACH (char, id, ids) {
        g_autofree char *path = lease_path(&engine->config->devices, place, id);
        g_autofree char *what = g_strdup_printf("device %s, held by ", id);
        if (!lock_announce(engine->host, path, what, error))
            return FALSE;
    }
    return TRUE;
}

gboolean lease_take(Engine *engine, const Task *task, Lock **lease, GError **error) {
    const Devices *devices = &engine->config->devices;
    if (!devices->ids->len)
        return TRUE;
    const Place *place = engine_main_place(engine, task, error);
    g_autoptr(GPtrArray) ids = wanted_ids(engine);
    g_autofree char *holder =
        g_strdup_printf("%s %s of user %s", engine->config->name, task->name, g_get_user_name());
    for (gboolean announced = FALSE; place; announced = TRUE) {
        EACH (char, id, ids) {
            g_autofree char *path = lease_path(devices, place, id);
            g_autoptr(GError) cause = NULL;
            if ((*lease = lock_try_public(engine->host, path, holder, &cause))) {
                engine->device = id;
                return TRUE;
            }
            if (cause)
                return fail_with(error, &cause);
        }
        if ((!announced && !announce(engine, place, ids, error)) ||
            !host_pause(engine->host, RETRY_SECONDS, error))
            break;
    }
    return FALSE;
}
