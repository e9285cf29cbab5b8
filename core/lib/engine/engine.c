#include "engine/engine.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "host/retry.h"

static Engine *create(Host *host, const Config *config, Workspace *workspace, GHashTable *given) {
    Engine *engine = g_new(Engine, 1);
    *engine = (Engine){.host = host,
                       .config = config,
                       .workspace = workspace,
                       .given = given,
                       .captured = string_map_new(),
                       .sourced = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                        (GDestroyNotify)g_ptr_array_unref),
                       .places = g_ptr_array_new_with_free_func((GDestroyNotify)place_free)};
    return engine;
}

Engine *engine_new(Host *host, const Config *config, TreeMode mode, GHashTable *given) {
    Engine *engine = create(host, config, workspace_new(host, config->repo_path, mode), given);
    engine_reset(engine);
    return engine;
}

Engine *engine_new_worker(const Engine *parent, size_t worker, Workspace *workspace) {
    Engine *engine = create(parent->host, parent->config, workspace ? workspace : parent->workspace,
                            parent->given);
    engine->borrows_workspace = !workspace;
    engine->timestamp = g_strdup(parent->timestamp);
    engine->worker = worker;
    engine->is_worker = engine->quiet = TRUE;
    return engine;
}

gboolean engine_prepare(Engine *engine, const Task *task, GError **error) {
    if (task)
        EACH (Step, step, task->steps) {
            Place *place = engine_place(engine, step, error);
            if (!place || !processes_prepare(place->runner->processes, error))
                return FALSE;
        }
    return TRUE;
}

void engine_settle(Engine *engine) {
    EACH (Place, place, engine->places) {
        engine->spoiled |= place->spoiled;
        place_settle(place);
    }
}

void engine_free(Engine *engine) {
    g_ptr_array_unref(engine->places);
    if (!engine->borrows_workspace)
        workspace_free(engine->workspace);
    g_hash_table_unref(engine->sourced);
    g_hash_table_unref(engine->captured);
    g_free(engine->timestamp);
    g_free(engine->log_second);
    g_free(engine);
}

Job job_for(const Task *task) {
    gboolean repeats = task->role == TASK_TEST && !task_is_accuracy(task);
    return (Job){.task = task,
                 .repeat = repeats ? task->repeat : 1,
                 .repeat_aggregate = task->repeat_aggregate};
}

gboolean job_includes(const Job *job, const Step *step) {
    return !job->only || strings_contain(job->only, step->name);
}

Place *engine_place(Engine *engine, const Step *step, GError **error) {
    const char *root = engine->workspace->root;
    EACH (Place, place, engine->places)
        if (g_str_equal(place->root, root) &&
            plugin_use_equal(&step->runner, &(PluginUse){.name = place->runner->plugin->entry.name,
                                                         .options = place->runner->options}))
            return place;
    const Plugin *plugin = plugin_find(engine->host, KIND_RUNNER, step->runner.name, error);
    Place *place = plugin ? place_open(instance_new(engine->host, plugin, step->runner.options),
                                       engine->config->name, root, engine->worker, error)
                          : NULL;
    if (place)
        g_ptr_array_add(engine->places, place);
    return place;
}

Place *engine_main_place(Engine *engine, const Task *task, GError **error) {
    EACH (Step, step, task->steps) {
        Place *place = engine_place(engine, step, error);
        if (!place || !place_is_local(place))
            return place;
    }
    return engine_place(engine, task->steps->pdata[0], error);
}

void engine_note_step(Engine *engine, const Place *place) {
    EACH (Place, other, engine->places)
        other->synced &= other == place;
}

gboolean engine_starts_over(Engine *engine, int number, const char *name, GError **error) {
    gboolean spoiled = engine->spoiled;
    engine->spoiled = FALSE;
    return spoiled && retry_is_due(engine->host, number, name, error);
}

static const char *find_machine(Engine *engine, const Task *task, GError **error) {
    /* One step may measure on a board and the next read its file here, so all of them count. */
    g_autoptr(GPtrArray) machines = g_ptr_array_new();
    EACH (Step, step, task->steps) {
        const Place *place = engine_place(engine, step, error);
        if (!place)
            return NULL;
        if (!strings_contain(machines, place->machine))
            g_ptr_array_add(machines, place->machine);
    }
    g_autofree char *joined = g_strjoinv("+", (char **)strings_view(machines));
    return g_intern_string(joined);
}

void engine_reset(Engine *engine) {
    g_hash_table_remove_all(engine->captured);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    text_replace(&engine->timestamp, g_date_time_format(now, "%Y%m%d_%H%M%S"));
}

static char *setting_digest(const Engine *engine, const char *name) {
    const char *value = g_hash_table_lookup(engine->given, name);
    value = value ? value : json_text(engine->config->vars, name, NULL);
    return value ? text_digest(value, NULL) : NULL;
}

cJSON *engine_settings(const Engine *engine, GHashTable *used) {
    cJSON *settings = cJSON_CreateObject();
    g_autoptr(GPtrArray) names = string_map_keys(used);
    EACH (char, name, names) {
        g_autofree char *digest = setting_digest(engine, name);
        if (digest)
            json_set_text(settings, name, digest);
    }
    return settings;
}

const char *engine_changed_setting(const Engine *engine, const cJSON *settings) {
    const cJSON *setting = NULL;
    cJSON_ArrayForEach (setting, settings) {
        g_autofree char *digest = setting->string ? setting_digest(engine, setting->string) : NULL;
        if (digest && g_strcmp0(digest, setting->valuestring) != 0)
            return setting->string;
    }
    return NULL;
}

gboolean engine_is_selector(const char *name) {
    return g_str_equal(name, "op_name") || g_str_equal(name, "install_path");
}

gboolean engine_records_variable(const char *name, const char *value) {
    return value && !key_is_comment(name) && !engine_is_selector(name);
}

static void add_variable(cJSON *variables, const char *name, const char *value) {
    if (!engine_records_variable(name, value))
        return;
    g_autofree char *masked = mask_value(name, value);
    g_autofree char *valid = g_utf8_make_valid(masked, -1);
    json_set_text(variables, name, valid);
}

static cJSON *list_variables(const Engine *engine) {
    cJSON *variables = cJSON_CreateObject();
    const cJSON *var = NULL;
    cJSON_ArrayForEach (var, engine->config->vars)
        add_variable(variables, var->string, var->valuestring);
    g_autoptr(GPtrArray) names = string_map_keys(engine->given);
    EACH (char, name, names)
        add_variable(variables, name, g_hash_table_lookup(engine->given, name));
    return variables;
}

gboolean engine_likeness(Engine *engine, const Task *task, Likeness *likeness, GError **error) {
    *likeness =
        (Likeness){engine->config->name,   task->type,        find_machine(engine, task, error),
                   list_variables(engine), engine_op(engine), engine->given};
    return likeness->machine != NULL;
}

const char *engine_op(const Engine *engine) {
    const char *op = g_hash_table_lookup(engine->given, "op_name");
    op = op ? op : json_text(engine->config->vars, "op_name", "");
    return *op ? op : NULL;
}

void engine_say(const Engine *engine, Tone tone, const char *format, ...) {
    if (engine->quiet)
        return;
    FORMAT_ARGUMENTS(line, format);
    host_say(engine->host, tone, "%s", line);
}
