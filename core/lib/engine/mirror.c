#include "engine/mirror.h"

#include "base/disk.h"
#include "base/list.h"
#include "base/text.h"

/* Root may use the blocks that are reserved. */
static const char describe_disk[] = "[ \"$(id -u)\" = 0 ] && free=%f || free=%a\n"
                                    "stat -f -c \"%S %b $free %c %d\" \"$0\" || exit\n"
                                    "[ -w \"$0\" ] || echo 1";

gboolean mirror_check_disk(Place *place, const char *output, GError **error) {
    if (!place->mirrors)
        return TRUE;
    g_autofree char *root = place_map(place, place->root);
    g_autoptr(GString) answer = place_ask(place, ARGS("sh", "-c", describe_disk, root), NULL);
    enum { BLOCK, BLOCKS, FREE_BLOCKS, INODES, FREE_INODES, READ_ONLY, COUNT };
    guint64 numbers[COUNT] = {0};
    char *rest = answer ? answer->str : NULL;
    for (size_t i = 0; rest && i < COUNT; i++)
        numbers[i] = g_ascii_strtoull(rest, &rest, 10);
    Disk disk = {numbers[BLOCKS] * numbers[BLOCK], numbers[FREE_BLOCKS] * numbers[BLOCK],
                 numbers[INODES], numbers[FREE_INODES], numbers[READ_ONLY] != 0};
    g_autofree char *machine = place_last_machine(place);
    g_autofree char *name = g_strconcat(root, " on ", machine, NULL);
    return disk_judge(&disk, name, output, error);
}

/* Adds to `places` those of the task's steps that keep a mirror. */
static gboolean find_mirrors(Engine *engine, const Task *task, GPtrArray *places, GError **error) {
    EACH (Step, step, task->steps) {
        Place *place = engine_place(engine, step, error);
        if (!place)
            return FALSE;
        if (place->mirrors && !g_ptr_array_find(places, place, NULL))
            g_ptr_array_add(places, place);
    }
    return TRUE;
}

/* A folder that is made anew has another inode or time of birth. */
static char *identify(Place *place, GError **error) {
    g_autofree char *root = place_map(place, place->root);
    GString *answer = place_sync(place, error)
                          ? place_ask(place, ARGS("stat", "-c", "%i %.9W", root), error)
                          : NULL;
    place_settle(place);
    return answer ? g_string_free(answer, FALSE) : NULL;
}

static char *note_of(const Engine *engine, Place *place) {
    g_autofree char *root = place_map(place, place->root);
    g_autofree char *key = text_digest(root, place->board, NULL);
    g_autofree char *name = g_strconcat("mirror-", key, ".json", NULL);
    return workspace_note(engine->workspace, name);
}

/* Sets *same to whether the note is of this very folder. With `renew` it is afterwards. */
static gboolean consult(const Engine *engine, Place *place, gboolean renew, gboolean *same,
                        GError **error) {
    g_autofree char *path = note_of(engine, place);
    g_autoptr(cJSON) note = json_load_state(path, error);
    g_autofree char *identity = note ? identify(place, error) : NULL;
    if (!identity)
        return FALSE;
    *same = g_strcmp0(json_text(note, "folder", NULL), identity) == 0;
    json_set_text(note, "folder", identity);
    return *same || !renew || json_save_state(path, note, WRITE_ATOMIC, error);
}

gboolean mirror_note_build(Engine *engine, const Task *build, GError **error) {
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    gboolean noted = find_mirrors(engine, build, places, error), same = FALSE;
    EACH (Place, place, places)
        noted = noted && consult(engine, place, TRUE, &same, error);
    return noted;
}

static gboolean shares_runner(GPtrArray *tasks, const PluginUse *runner) {
    EACH (Task, task, tasks)
        EACH (Step, step, task->steps)
            if (plugin_use_equal(&step->runner, runner))
                return TRUE;
    return FALSE;
}

gboolean mirror_needs_build(Engine *engine, const Task *build, GPtrArray *tasks, char **reason,
                            GError **error) {
    EACH (Step, step, build->steps) {
        if (!shares_runner(tasks, &step->runner))
            continue;
        Place *place = engine_place(engine, step, error);
        gboolean same = TRUE;
        if (!place || (place->mirrors && !consult(engine, place, FALSE, &same, error)))
            return FALSE;
        if (!same)
            text_replace(reason, g_strconcat("it is not built on ", place->machine, NULL));
        if (place->mirrors)
            break;
    }
    return TRUE;
}
