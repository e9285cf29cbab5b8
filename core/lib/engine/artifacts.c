#include "engine/artifacts.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "host/files.h"

enum { MOST_REMEMBERED = 64 };

static gboolean is_direct(const PlaceFile *file) {
    return g_str_equal(file->path, file->match);
}

/* Why the files do not count, or NULL. In a folder, one file that counts is enough. */
static char *find_fault(const char *pattern, GPtrArray *files, GPtrArray *before) {
    gboolean filled = FALSE, written = FALSE;
    EACH (PlaceFile, file, files) {
        gboolean old = before && place_listing_has(before, file);
        filled |= file->bytes > 0;
        written |= !old;
        if (is_direct(file) && (old || !file->bytes)) {
            pattern = file->path;
            filled = file->bytes > 0;
            written = FALSE;
            break;
        }
    }
    if (filled && written)
        return NULL;
    return g_strdup_printf("artifact %s %s", pattern,
                           !files->len ? "is missing"
                           : !filled   ? "is empty"
                                     : "is stale: the step did not write it; if it is up to date, "
                                       "delete it and build again");
}

gboolean artifacts_allow_skip(const Plan *plan, gboolean *exist, GError **error) {
    *exist = plan->skip_files->len > 0;
    EACH (char, pattern, plan->skip_files) {
        g_autoptr(GPtrArray) files = place_stat(plan->place, pattern, error);
        if (!files)
            return FALSE;
        g_autofree char *fault = find_fault(pattern, files, NULL);
        *exist &= !fault;
    }
    return TRUE;
}

GPtrArray *artifacts_list(const Plan *plan, GError **error) {
    g_autoptr(GPtrArray) listings =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    EACH (char, pattern, plan->artifacts) {
        GPtrArray *files = place_stat(plan->place, pattern, error);
        if (!files)
            return NULL;
        g_ptr_array_add(listings, files);
    }
    return g_steal_pointer(&listings);
}

static void add_path(void *paths, const forge_file *file) {
    g_ptr_array_add(paths, g_strdup(file->path));
}

/* What a build no longer makes in a mirror must not live on here as the copy of an earlier one. The
 * runner knows which local files are mere copies. */
static gboolean drop_old_copies(Place *place, const char *pattern, GPtrArray *files,
                                GError **error) {
    g_autofree char *mirror = place_map(place, place->root);
    g_autofree char *far = path_escape_glob(mirror), *near = path_escape_glob(place->root);
    const char *rest = path_below(far, pattern);
    g_autofree char *local = rest ? g_strconcat(near, rest, NULL) : NULL;
    g_autoptr(GPtrArray) paths = strings_new();
    if (local && !files_stat(local, add_path, paths, error))
        return FALSE;
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (PlaceFile, file, files)
        g_hash_table_add(present, file->path);
    EACH (char, path, paths) {
        g_autofree char *there = place_map(place, path);
        if (!g_hash_table_contains(present, there) && !place_remove(place, there, error))
            return FALSE;
    }
    return TRUE;
}

gboolean artifacts_check(const Plan *plan, GPtrArray *before, gboolean is_build, GPtrArray *found,
                         Harvest *harvest, GError **error) {
    g_autoptr(GPtrArray) after = artifacts_list(plan, error);
    for (guint i = 0; after && i < after->len; i++) {
        GPtrArray *files = after->pdata[i];
        g_autofree char *fault =
            find_fault(plan->artifacts->pdata[i], files, before ? before->pdata[i] : NULL);
        if (fault)
            return fail(error, ERROR_FAILED, "%s", fault);
        if (plan->place->mirrors && is_build &&
            !drop_old_copies(plan->place, plan->artifacts->pdata[i], files, error))
            return FALSE;
        EACH (PlaceFile, file, files) {
            char *local = place_fetch(plan->place, file->path, error);
            if (!local)
                return FALSE;
            if (plan->place->mirrors && (!before || place_listing_has(before->pdata[i], file)))
                harvest_note_copy(harvest, local);
            g_ptr_array_add(found, local);
        }
    }
    return after != NULL;
}

GPtrArray *artifacts_unwritten(const Plan *plan, GPtrArray *before, GError **error) {
    g_autoptr(GPtrArray) after = artifacts_list(plan, error);
    GPtrArray *unwritten = after ? g_ptr_array_new() : NULL;
    for (guint i = 0; after && i < before->len; i++)
        EACH (PlaceFile, file, (GPtrArray *)before->pdata[i])
            if (is_direct(file) && file->bytes && place_listing_has(after->pdata[i], file))
                g_ptr_array_add(unwritten, file);
    return unwritten;
}

gboolean artifacts_restate(const Plan *plan, PlaceFile *file, GError **error) {
    g_autofree char *pattern = path_escape_glob(file->path);
    g_autoptr(GPtrArray) now = place_stat(plan->place, pattern, error);
    if (now && now->len)
        file->version = ((PlaceFile *)now->pdata[0])->version;
    return now != NULL;
}

gboolean artifacts_discard(const Engine *engine, const Plan *plan, GPtrArray **before,
                           GError **error) {
    if (!plan->place->mirrors && engine->workspace->mode != TREE_PRIVATE) {
        g_ptr_array_unref(*before);
        return (*before = artifacts_list(plan, error)) != NULL;
    }
    g_autoptr(GHashTable) earlier = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (GPtrArray, files, *before)
        EACH (PlaceFile, file, files)
            g_hash_table_add(earlier, file->path);
    g_autoptr(GPtrArray) after = artifacts_list(plan, error);
    if (!after)
        return FALSE;
    EACH (GPtrArray, files, after)
        EACH (PlaceFile, file, files)
            if (!g_hash_table_contains(earlier, file->path) &&
                !place_remove(plan->place, file->path, error))
                return FALSE;
    return TRUE;
}

static char *note_path(const Engine *engine) {
    g_autofree char *name = g_strconcat(engine->config->name, ".artifacts.json", NULL);
    return workspace_note(engine->workspace, name);
}

gboolean artifacts_declare(Engine *engine, const Plan *plan, GError **error) {
    if (!plan->artifacts->len || plan->step->commit_independent || engine->scene)
        return TRUE;
    g_autofree char *path = note_path(engine);
    g_autoptr(cJSON) note = json_load_state(path, error);
    if (!note)
        return FALSE;
    cJSON *patterns = json_get(note, plan->step->path);
    patterns = patterns ? patterns : cJSON_AddObjectToObject(note, plan->step->path);
    gboolean added = FALSE;
    EACH (char, pattern, plan->artifacts)
        if (!json_get(patterns, pattern))
            added = cJSON_AddTrueToObject(patterns, pattern) != NULL;
    while ((guint)cJSON_GetArraySize(patterns) > MAX(MOST_REMEMBERED, plan->artifacts->len))
        cJSON_DeleteItemFromArray(patterns, 0);
    return !added || json_save_state(path, note, WRITE_ATOMIC, error);
}

typedef struct {
    Engine *engine;
    GHashTable *tracked; /* NULL until needed. */
} Sweeper;

static gboolean is_disposable(const Sweeper *sweeper, const PlaceFile *file, const char *relative) {
    const Workspace *workspace = sweeper->engine->workspace;
    if (g_hash_table_contains(sweeper->tracked, relative))
        return FALSE;
    if (workspace->mode == TREE_PRIVATE)
        return !g_str_has_suffix(relative, ".git") &&
               !g_hash_table_contains(workspace->carried, relative);
    /* The user may keep files of their own in an artifact folder. */
    if (!is_direct(file))
        return FALSE;
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, (char *)relative);
    g_autoptr(GPtrArray) outputs = shifts_take_outputs(one, workspace->root, workspace->state_dir);
    return outputs->len > 0;
}

static gboolean sweep_pattern(Sweeper *sweeper, const Step *step, const char *pattern,
                              GError **error) {
    Place *place = engine_place(sweeper->engine, step, error);
    g_autoptr(GPtrArray) files = place ? place_stat(place, pattern, error) : NULL;
    if (!files || (files->len && !sweeper->tracked &&
                   !(sweeper->tracked = git_tracked(
                         git_in(workspace_git(sweeper->engine->workspace), place->root), error))))
        return FALSE;
    g_autofree char *root = place_map(place, place->root);
    EACH (PlaceFile, file, files) {
        const char *relative = path_below(root, file->path);
        if (!relative || !is_disposable(sweeper, file, relative + 1))
            continue;
        /* A copy that was fetched would travel back with the next sync. */
        g_autofree char *local = g_strconcat(place->root, relative, NULL);
        if (!place_remove(place, file->path, error) || !files_remove(place->root, local, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean sweep_all(Sweeper *sweeper, const cJSON *note, GError **error) {
    EACH (Task, task, sweeper->engine->config->tasks)
        EACH (Step, step, task->steps) {
            const cJSON *pattern = NULL;
            cJSON_ArrayForEach (pattern, json_get(note, step->path))
                if (!step->commit_independent &&
                    !sweep_pattern(sweeper, step, pattern->string, error))
                    return FALSE;
        }
    return TRUE;
}

gboolean artifacts_sweep(Engine *engine, GError **error) {
    const Sources *sources = engine->workspace->sources;
    g_autofree char *held = text_digest(sources->commit, sources->untracked, NULL);
    g_autofree char *path = note_path(engine);
    g_autoptr(cJSON) note = json_load_state(path, error);
    /* The user moves their own tree without forge's knowing. */
    if (!note || (engine->workspace->mode == TREE_PRIVATE &&
                  g_str_equal(json_text(note, "sources", ""), held)))
        return note != NULL;
    Sweeper sweeper = {engine, NULL};
    gboolean swept = sweep_all(&sweeper, note, error);
    g_clear_pointer(&sweeper.tracked, g_hash_table_unref);
    json_set_text(note, "sources", held);
    return swept && json_save_state(path, note, WRITE_ATOMIC, error);
}

static void add_glob(GPtrArray *globs, Resolver *resolver, const char *text, const char *folder) {
    char *glob = resolve_in_checkout(resolver, "artifacts", text, EXPAND_GLOB, folder, NULL);
    /* A bare placeholder would stand for every file. */
    if (glob && g_str_has_suffix(glob, "/*") && g_str_has_suffix(text, "}"))
        g_free(glob);
    else if (glob)
        g_ptr_array_add(globs, glob);
}

GPtrArray *artifacts_globs(Engine *engine) {
    GPtrArray *globs = strings_new();
    EACH (Task, task, engine->config->tasks)
        EACH (Step, step, task->steps) {
            Resolver resolver;
            resolver_init(&resolver, engine, task, step, NULL);
            g_autofree char *folder =
                step->commit_independent ? NULL : plan_folder(&resolver, NULL);
            if (!folder)
                continue;
            resolver.wildcards = TRUE;
            EACH (char, text, step->artifacts)
                add_glob(globs, &resolver, text, folder);
            if (task->role == TASK_BUILD)
                EACH (char, text, step->skip_files)
                    add_glob(globs, &resolver, text, folder);
        }
    return globs;
}
