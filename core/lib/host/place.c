#include "host/place.h"

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "host/retry.h"

#include <stdlib.h>
#include <string.h>

static const forge_runner *calls(const Place *place) {
    return &place->runner->plugin->runner;
}

/* For the calls that have no should_stop(). A signal then stops the runner's processes. */
#define PLACE_CALL(place, error, call, ...)                    \
    (processes_heed_signals((place)->runner->processes, TRUE), \
     end_call((place), INSTANCE_CALL((place)->runner, (error), runner.call, ##__VA_ARGS__)))

static gboolean end_call(const Place *place, gboolean succeeded) {
    processes_heed_signals(place->runner->processes, FALSE);
    return succeeded;
}

/* Only the way to another machine can fail now and work later. */
static gboolean try_again(const Place *place, int number, GError **cause, GError **error) {
    return (calls(place)->sync && retry_is_due(place->runner->host, number, NULL, cause)) ||
           fail_with(error, cause);
}

static gboolean open_runner(Place *place, GError **error) {
    g_autoptr(GError) cause = NULL;
    for (int number = 1;
         calls(place)->open && !PLACE_CALL(place, &cause, open, &place->description); number++) {
        if (!try_again(place, number, &cause, error))
            return FALSE;
        Instance *failed = place->runner;
        place->runner = instance_new_like(failed);
        instance_free(failed);
    }
    return TRUE;
}

/* A second line names the one machine, among those that go by the first, that is in use. */
static GStrv machine_lines(Place *place) {
    const char *machine = calls(place)->machine(instance_enter(place->runner));
    GStrv lines = g_strsplit(machine && *machine ? machine : "\n-", "\n", 2);
    instance_leave(place->runner, FORGE_OK, NULL);
    return lines;
}

char *place_last_machine(Place *place) {
    g_auto(GStrv) lines = machine_lines(place);
    return g_strdup(lines[1] ? lines[1] : lines[0]);
}

Place *place_open(Instance *runner, const char *repo, const char *root, size_t worker,
                  GError **error) {
    Place *place = g_new(Place, 1);
    *place = (Place){.runner = runner,
                     .root = g_strdup(root),
                     .annexes = g_ptr_array_new_with_free_func((GDestroyNotify)place_free)};
    place->description = (forge_place){
        .size = sizeof(forge_place), .repo = repo, .root = place->root, .worker = worker};
    if (!open_runner(place, error)) {
        place_free(place);
        return NULL;
    }
    g_auto(GStrv) lines = machine_lines(place);
    place->machine = g_strdup(lines[0]);
    place->board = g_strdup(!lines[1] ? lines[0] : *lines[1] ? lines[1] : NULL);
    g_autofree char *mapped = place_map(place, root);
    place->mirrors = !g_str_equal(mapped, root);
    return place;
}

void place_free(Place *place) {
    place_settle(place);
    g_ptr_array_unref(place->annexes);
    instance_free(place->runner);
    g_free(place->root);
    g_free(place->machine);
    g_free(place->board);
    g_free(place->home);
    g_free(place);
}

gboolean place_is_local(const Place *place) {
    return g_str_equal(place->runner->plugin->entry.name, "local");
}

Place *place_annex(Place *place, const char *folder, GError **error) {
    EACH (Place, annex, place->annexes)
        if (g_str_equal(annex->root, folder))
            return annex;
    Place *annex = place_open(instance_new_like(place->runner), place->description.repo, folder,
                              place->description.worker, error);
    if (annex)
        g_ptr_array_add(place->annexes, annex);
    return annex;
}

const char *place_home(Place *place, GError **error) {
    if (!place->mirrors || place->home)
        return place->home ? place->home : g_get_home_dir();
    gboolean was_used = place->used;
    g_autoptr(GString) home = place_ask(place, (const char *[]){"printenv", "HOME", NULL}, error);
    if (!was_used)
        place_settle(place);
    return home ? place->home = g_canonicalize_filename(g_strchomp(home->str), "/") : NULL;
}

char *place_map(Place *place, const char *local) {
    Place *holder = place;
    EACH (Place, annex, place->annexes)
        if (path_below(annex->root, local) &&
            (!path_below(holder->root, local) || path_below(holder->root, annex->root)))
            holder = annex;
    if (!calls(holder)->map)
        return g_strdup(local);
    const char *mapped = calls(holder)->map(instance_enter(holder->runner), local);
    char *copy = g_strdup(mapped ? mapped : local);
    instance_leave(holder->runner, FORGE_OK, NULL);
    return copy;
}

/* The annex that has this path of the place, or else the place. */
static Place *holder_of(Place *place, const char *path) {
    EACH (Place, annex, place->annexes) {
        g_autofree char *root = place_map(annex, annex->root);
        if (path_below(root, path))
            return annex;
    }
    return place;
}

char *place_unmap(Place *place, const char *path) {
    Place *holder = holder_of(place, path);
    g_autofree char *root = place_map(holder, holder->root);
    const char *rest = path_below(root, path);
    return g_strconcat(rest ? holder->root : "", rest ? rest : path, NULL);
}

gboolean place_sync(Place *place, GError **error) {
    EACH (Place, annex, place->annexes) {
        annex->synced &= place->synced;
        if (!place_sync(annex, error))
            return FALSE;
    }
    g_autoptr(GError) cause = NULL;
    for (int number = 1; !place->synced && calls(place)->sync && !PLACE_CALL(place, &cause, sync);
         number++)
        if (!try_again(place, number, &cause, error))
            return FALSE;
    return place->synced = TRUE;
}

static void keep_file(void *user, const forge_file *given) {
    forge_file file;
    plugin_copy_struct(&file, sizeof file, given);
    PlaceFile *kept = g_new(PlaceFile, 1);
    *kept =
        (PlaceFile){g_strdup(file.path), g_strdup(file.match), file.bytes, file.version, file.age};
    g_ptr_array_add(user, kept);
}

static void file_free(gpointer data) {
    PlaceFile *file = data;
    g_free(file->path);
    g_free(file->match);
    g_free(file);
}

static int by_path(gconstpointer a, gconstpointer b) {
    return strcmp((*(PlaceFile *const *)a)->path, (*(PlaceFile *const *)b)->path);
}

GPtrArray *place_stat(Place *place, const char *pattern, GError **error) {
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(file_free);
    if (!place_sync(place, error))
        return NULL;
    g_autoptr(GError) cause = NULL;
    for (int number = 1; !PLACE_CALL(place, &cause, stat, pattern, keep_file, files); number++) {
        if (!try_again(place, number, &cause, error))
            return NULL;
        g_ptr_array_set_size(files, 0);
    }
    g_ptr_array_sort(files, by_path);
    return g_steal_pointer(&files);
}

gboolean place_listing_has(GPtrArray *listing, const PlaceFile *file) {
    PlaceFile **found =
        listing->len ? bsearch(&file, listing->pdata, listing->len, sizeof file, by_path) : NULL;
    return found && (*found)->version == file->version;
}

gboolean place_remove(Place *place, const char *path, GError **error) {
    g_autoptr(GError) cause = NULL;
    for (int number = 1; !PLACE_CALL(place, &cause, remove, path); number++)
        if (!try_again(place, number, &cause, error))
            return FALSE;
    return TRUE;
}

char *place_fetch(Place *place, const char *path, GError **error) {
    Place *holder = holder_of(place, path);
    const char *local = path;
    g_autoptr(GError) cause = NULL;
    for (int number = 1; calls(holder)->fetch && !PLACE_CALL(holder, &cause, fetch, path, &local);
         number++)
        if (!try_again(holder, number, &cause, error))
            return NULL;
    return g_strdup(local);
}

static gboolean run_as_is(Place *place, const forge_command *command, forge_exit *result,
                          GError **error) {
    place->used = TRUE;
    *result = (forge_exit){.size = sizeof *result};
    forge_status status = calls(place)->run(instance_enter(place->runner), command, result);
    place->spoiled |= status == FORGE_FAILED;
    return instance_leave(place->runner, status, error);
}

gboolean place_run(Place *place, const forge_command *command, forge_exit *result, GError **error) {
    *result = (forge_exit){.size = sizeof *result};
    return place_sync(place, error) && run_as_is(place, command, result, error);
}

typedef struct {
    const Host *host;
    int stops; /* The signals before it began, so that a clean-up can follow one. */
    GString *out;
} Question;

static void ignore_event(G_GNUC_UNUSED void *user, G_GNUC_UNUSED forge_event event) {
}

static void keep_answer(void *user, forge_stream stream, const char *data, size_t length) {
    if (stream == FORGE_STDOUT)
        g_string_append_len(((Question *)user)->out, data, (gssize)length);
}

static int is_interrupted(void *user) {
    const Question *question = user;
    return question->host->stop_count > question->stops;
}

GString *place_ask(Place *place, const char *const *argv, GError **error) {
    const Host *host = place->runner->host;
    g_autoptr(GString) out = g_string_new(NULL);
    forge_command command = {.size = sizeof command,
                             .argv = argv,
                             .env = (const char *[]){NULL},
                             .user = &(Question){host, host->stop_count, out},
                             .event = ignore_event,
                             .output = keep_answer,
                             .should_stop = is_interrupted};
    forge_exit result;
    g_autoptr(GError) cause = NULL;
    for (int number = 1; !run_as_is(place, &command, &result, &cause); number++) {
        if (place->spoiled ? !fail_with(error, &cause) : !try_again(place, number, &cause, error))
            return NULL;
        g_string_truncate(out, 0);
    }
    if (result.how == FORGE_EXITED)
        return g_steal_pointer(&out);
    if (host_proceed(host, error))
        error_set(error, ERROR_BROKEN, "cannot run %s on %s", argv[0], place->machine);
    return NULL;
}

void place_settle(Place *place) {
    EACH (Place, annex, place->annexes)
        place_settle(annex);
    if (!place->used)
        return;
    calls(place)->settle(instance_enter(place->runner));
    instance_leave(place->runner, FORGE_OK, NULL);
    place->used = place->spoiled = FALSE;
}
