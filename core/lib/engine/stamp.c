#include "engine/stamp.h"

#include "base/file.h"
#include "base/list.h"
#include "base/text.h"

struct Stamp {
    Place *place;
    GPtrArray *patterns;
    char *path;
    char *recipe, *tracked, *untracked, *content;
    char *script; /* A digest of the text of source_env. */
    cJSON *saved;
    StampState state;
};

/* A digest of the files' names and versions. */
static char *digest_files(const Stamp *stamp, GError **error) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    EACH (char, pattern, stamp->patterns) {
        g_autoptr(GPtrArray) files = place_stat(stamp->place, pattern, error);
        if (!files)
            return NULL;
        EACH (PlaceFile, file, files) {
            g_checksum_update(sum, (const guchar *)file->path, -1);
            g_checksum_update(sum, (const guchar *)&file->version, sizeof file->version);
        }
    }
    return g_strdup(g_checksum_get_string(sum));
}

static gboolean says(const Stamp *stamp, const char *key, const char *value) {
    return g_strcmp0(json_text(stamp->saved, key, NULL), value) == 0;
}

static StampState compare(const Stamp *stamp, const char *files) {
    if (!stamp->saved->child)
        return STAMP_ABSENT;
    if (!says(stamp, "recipe", stamp->recipe) || !says(stamp, "files", files) ||
        (json_get(stamp->saved, "script") && !says(stamp, "script", stamp->script)))
        return STAMP_DIFFERS;
    if (says(stamp, "tracked", stamp->tracked))
        return says(stamp, "untracked", stamp->untracked) ? STAMP_MATCHES : STAMP_EQUIVALENT;
    return says(stamp, "content", stamp->content) ? STAMP_EQUIVALENT : STAMP_DIFFERS;
}

/* The script picks the toolchain, so another text makes another build. One that was only written
 * again, as by an installer, may or may not, like an untracked file. */
static gboolean add_script(Stamp *stamp, const char *script, GError **error) {
    g_autofree char *pattern = path_escape_glob(script);
    g_autoptr(GPtrArray) files = place_stat(stamp->place, pattern, error);
    if (!files || files->len != 1)
        return files != NULL;
    const PlaceFile *file = files->pdata[0];
    g_autofree char *local = place_fetch(stamp->place, file->path, error);
    g_autofree char *version = g_strdup_printf("%" G_GUINT64_FORMAT, file->version);
    g_autofree char *text = NULL;
    if (local && g_file_get_contents(local, &text, NULL, NULL))
        text_replace(&stamp->script, text_digest(text, NULL));
    text_replace(&stamp->untracked, text_digest(stamp->untracked, script, version, NULL));
    return local != NULL;
}

/* Each machine has stamps of its own, but the files are shared or travel. So those without a stamp
 * are not the user's if the step has also run on another. */
static gboolean heed_other_machines(Stamp *stamp, const Engine *engine, const Step *step,
                                    GError **error) {
    g_autofree char *key = text_digest(engine->config->name, step->name, NULL);
    g_autofree char *path =
        g_strdup_printf("%s/stamps/%s.machines.json", engine->workspace->state_dir, key);
    g_autoptr(cJSON) note = json_load_state(path, error);
    if (!note)
        return FALSE;
    const char *first = json_text(note, "first", NULL);
    gboolean noted = json_is_true(note, "others");
    gboolean several = noted || (first && !g_str_equal(first, stamp->place->machine));
    if (several && stamp->state == STAMP_ABSENT)
        stamp->state = STAMP_DIFFERS;
    if (!first)
        json_set_text(note, "first", stamp->place->machine);
    else if (several && !noted)
        json_set(note, "others", cJSON_CreateTrue());
    else
        return TRUE;
    return json_save_state(path, note, WRITE_ATOMIC, error);
}

Stamp *stamp_open(Engine *engine, const Plan *plan, const char *recipe, const char *script,
                  GError **error) {
    const Sources *sources = workspace_sources(engine->workspace, error);
    const char *content = sources ? sources_content(engine->workspace->sources,
                                                    workspace_git(engine->workspace), error)
                                  : NULL;
    if (!content)
        return NULL;
    g_autoptr(Stamp) stamp = g_new0(Stamp, 1);
    stamp->place = plan->place;
    stamp->patterns = g_ptr_array_copy(plan->artifacts, strings_copy, NULL);
    g_ptr_array_extend(stamp->patterns, plan->skip_files, strings_copy, NULL);
    g_autofree char *patterns = g_strjoinv("\n", (char **)strings_view(stamp->patterns));
    g_autofree char *key =
        text_digest(engine->config->name, plan->step->name, plan->place->machine, patterns, NULL);
    stamp->path = g_strdup_printf("%s/stamps/%s.json", engine->workspace->state_dir, key);
    stamp->recipe = g_strdup(recipe);
    stamp->tracked = g_strdup(sources->tracked);
    stamp->content = g_strdup(content);
    stamp->untracked = g_strdup(sources->untracked);
    stamp->script = g_strdup("");
    if (script && !add_script(stamp, script, error))
        return NULL;
    stamp->saved = json_load_state(stamp->path, error);
    g_autofree char *files = stamp->saved ? digest_files(stamp, error) : NULL;
    if (!files)
        return NULL;
    stamp->state = compare(stamp, files);
    return heed_other_machines(stamp, engine, plan->step, error) ? g_steal_pointer(&stamp) : NULL;
}

void stamp_free(Stamp *stamp) {
    g_ptr_array_unref(stamp->patterns);
    g_free(stamp->path);
    g_free(stamp->recipe);
    g_free(stamp->tracked);
    g_free(stamp->content);
    g_free(stamp->untracked);
    g_free(stamp->script);
    cJSON_Delete(stamp->saved);
    g_free(stamp);
}

StampState stamp_state(const Stamp *stamp) {
    return stamp->state;
}

gboolean stamp_void(Stamp *stamp, GError **error) {
    /* A stamp that exists stops matching as soon as one of its files is written. */
    return stamp->saved->child || json_save_state(stamp->path, stamp->saved, WRITE_DURABLE, error);
}

gboolean stamp_apply(Stamp *stamp, GError **error) {
    g_autofree char *files = digest_files(stamp, error);
    if (!files || compare(stamp, files) == STAMP_MATCHES)
        return files != NULL;
    json_set_text(stamp->saved, "recipe", stamp->recipe);
    json_set_text(stamp->saved, "tracked", stamp->tracked);
    json_set_text(stamp->saved, "content", stamp->content);
    json_set_text(stamp->saved, "untracked", stamp->untracked);
    json_set_text(stamp->saved, "script", stamp->script);
    json_set_text(stamp->saved, "files", files);
    return json_save_state(stamp->path, stamp->saved, WRITE_ATOMIC, error);
}
