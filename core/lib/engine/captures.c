#include "engine/captures.h"

#include "base/list.h"
#include "base/mask.h"
#include "base/regex.h"
#include "base/text.h"

static char *memory_path(Engine *engine, const Step *step, GError **error) {
    const Sources *sources = workspace_sources(engine->workspace, error);
    if (!sources)
        return NULL;
    g_autofree char *definition = json_print(step->node, FALSE);
    g_autofree char *key = text_digest(engine->config->name, definition, engine->workspace->root,
                                       sources->commit, NULL);
    return g_strdup_printf("%s/captures/%s.json", engine->workspace->state_dir, key);
}

/* The memory has the newest run first, and one for each set of settings. */
static gboolean remember(Engine *engine, const Step *step, const cJSON *settings,
                         const cJSON *values, GError **error) {
    g_autofree char *path = memory_path(engine, step, error);
    g_autoptr(cJSON) memory = path ? json_load_state(path, error) : NULL;
    if (!memory)
        return FALSE;
    g_autoptr(cJSON) runs = cJSON_CreateArray();
    cJSON *newest = json_append_object(runs);
    json_set(newest, "settings", cJSON_Duplicate(settings, TRUE));
    json_set(newest, "values", cJSON_Duplicate(values, TRUE));
    const cJSON *run = NULL;
    cJSON_ArrayForEach (run, json_get(memory, "runs"))
        if (!cJSON_Compare(json_get(run, "settings"), settings, TRUE))
            cJSON_AddItemToArray(runs, cJSON_Duplicate(run, TRUE));
    if (cJSON_Compare(json_get(memory, "runs"), runs, TRUE))
        return TRUE;
    json_set(memory, "runs", g_steal_pointer(&runs));
    return json_save_state(path, memory, WRITE_ATOMIC, error);
}

char *captures_alias(const char *name) {
    return g_strconcat(name, " here", NULL);
}

gboolean captures_take(Engine *engine, const Step *step, Place *place, const cJSON *settings,
                       const char *output, GError **error) {
    if (!step->capture)
        return TRUE;
    g_autoptr(cJSON) values = cJSON_CreateObject();
    const char *encoding = step_encoding(step);
    for (const cJSON *item = step->capture->child; item; item = item->next) {
        g_autofree char *value = NULL;
        if (key_is_comment(item->string))
            continue;
        if (!regex_first(item->valuestring, "1", output, encoding, &value, error))
            return FALSE;
        if (!value) {
            host_say(engine->host, SAY_WARNING, "%s: nothing captured for %s: '%s' does not match",
                     step->name, item->string, item->valuestring);
            continue;
        }
        g_autofree char *shown = mask_value(item->string, value);
        engine_say(engine, SAY_INFO, "    Captured: %s = %s", item->string, shown);
        g_autofree char *local = place_unmap(place, value);
        g_autofree char *alias = captures_alias(item->string);
        gboolean mirrored = !g_str_equal(local, value);
        string_map_set(engine->captured, alias, mirrored ? local : NULL);
        if (mirrored)
            json_set_text(values, alias, local);
        string_map_set(engine->captured, item->string, value);
        json_set_text(values, item->string, value);
    }
    return engine->scene || remember(engine, step, settings, values, error);
}

void captures_forget(Engine *engine, const Step *step) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, step->capture)
        string_map_set(engine->captured, item->string, NULL);
}

static const Step *latest_capturing(const Task *task, const Step *before, const char *name) {
    const Step *lender = NULL;
    if (!g_hash_table_contains(task->captured_names, name))
        return NULL;
    EACH (Step, step, task->steps) {
        if (step == before)
            break;
        lender = json_get(step->capture, name) ? step : lender;
    }
    return lender;
}

const Step *captures_lender(const Engine *engine, const Task *task, const Step *step,
                            const char *name) {
    const Step *lender = latest_capturing(task, step, name);
    const Task *build = lender ? NULL : config_task(engine->config, "build", NULL);
    return build && build != task ? latest_capturing(build, NULL, name) : lender;
}

gboolean captures_recall(Engine *engine, const Step *step, const char *name, char **value,
                         GError **error) {
    g_autofree char *path = memory_path(engine, step, error);
    g_autoptr(cJSON) memory = path ? json_load_state(path, error) : NULL;
    const cJSON *run = NULL;
    cJSON_ArrayForEach (run, json_get(memory, "runs"))
        if (!engine_changed_setting(engine, json_get(run, "settings")))
            break;
    *value = g_strdup(json_text(json_get(run, "values"), name, NULL));
    return memory != NULL;
}
