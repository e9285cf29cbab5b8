/* A config's store, runners and cards. The plugins are tried through the interface that all have.
 */
#include "doctor.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/plan.h"
#include "store/store.h"
#include "suite/suite.h"

#include <errno.h>

typedef struct {
    Host *host;
    const Config *config;
} StoreTrial;

static gboolean take_newest(const cJSON *record, void *timestamp) {
    text_replace(timestamp, g_strdup(json_text(record, "timestamp", "")));
    return FALSE;
}

static char *read_store(void *user, GError **error) {
    const StoreTrial *trial = user;
    const PluginUse *use = &trial->config->store;
    const Plugin *plugin = plugin_find(trial->host, KIND_STORE, use->name, error);
    g_autoptr(Store) store = plugin ? store_new(trial->host, plugin, use->options) : NULL;
    g_autofree char *newest = NULL;
    const forge_query query = {.size = sizeof query, .repo = trial->config->name};
    if (!store || !store_visit(store, &query, NULL, take_newest, &newest, error))
        return NULL;
    return newest
               ? g_strdup_printf("%s can be read; its newest record is of %.19s", use->name, newest)
               : g_strdup_printf("%s can be read, and has no record yet", use->name);
}

void check_store(Doctor *doctor, const Config *config) {
    doctor->check = "store";
    g_autoptr(GError) error = NULL;
    g_autofree char *text = doctor_isolate(
        doctor, read_store, &(StoreTrial){doctor->cli->host, config}, config->store.name, &error);
    if (text) {
        doctor_find(doctor, HEALTH_OK, "%s", text);
        return;
    }
    doctor_find_error(doctor, error);
    doctor_fix(doctor,
               "Make it reachable, or correct store in %s; forge plugin show store-%s lists "
               "the options",
               config->file, config->store.name);
}

/* One runner with its options, and the tasks whose source_env is read there. */
typedef struct {
    Output output; /* First, for output_collect(). */
    Engine *engine;
    const Step *step;
    GPtrArray *sourcing;
    size_t worker;
    double seconds, deadline;
    gboolean queued;
} RunnerTrial;

static void trial_free(gpointer data) {
    g_ptr_array_unref(((RunnerTrial *)data)->sourcing);
    g_free(data);
}

static void on_event(void *user, forge_event event) {
    ((RunnerTrial *)user)->queued = event == FORGE_QUEUED;
}

static int should_stop(void *user) {
    return host_clock() > ((const RunnerTrial *)user)->deadline;
}

/* Adds each script to `scripts`, with what is known of it here, and to `argv` if it is to be looked
 * for on the runner's machine. One in the work tree is looked for here, since that is not sent. */
static void list_scripts(const RunnerTrial *trial, Place *place, cJSON *scripts, GPtrArray *argv) {
    g_autofree char *tree = place_map(place, place->root);
    EACH (Task, task, trial->sourcing) {
        g_autoptr(GHashTable) missing = string_map_new();
        Resolver resolver;
        resolver_init(&resolver, trial->engine, task, task->steps->pdata[0], place);
        resolver.missing = missing;
        g_autofree char *path = plan_source_env(&resolver, NULL);
        if (!path || g_hash_table_size(missing)) {
            json_set_text(scripts, task->source_env, "unknown");
        } else if (path_below(tree, path)) {
            g_autofree char *local = g_strconcat(place->root, path_below(tree, path), NULL);
            json_set_text(scripts, local, access(local, R_OK) == 0 ? "found" : "missing");
        } else if (!json_get(scripts, path)) {
            json_set_text(scripts, path, "missing");
            g_ptr_array_add(argv, g_steal_pointer(&path));
        }
    }
}

/* Sets the state of the scripts that the command has printed. */
static void note_found(const GString *out, cJSON *scripts) {
    g_auto(GStrv) lines = g_strsplit(out->str, "\n", -1);
    for (char **line = lines; *line; line++)
        if (json_get(scripts, *line))
            json_set_text(scripts, *line, "found");
}

static gboolean explain_exit(const RunnerTrial *trial, const forge_exit *result, GError **error) {
    const char *name = trial->step->runner.name;
    if (result->how == FORGE_STOPPED)
        return trial->queued ||
               fail(error, ERROR_BROKEN, "%s did not run true within %g s", name, trial->seconds);
    if (result->how == FORGE_NOT_STARTED)
        return fail(error, ERROR_BROKEN, "%s cannot start bash: %s", name,
                    g_strerror(result->code));
    return (result->how == FORGE_EXITED && !result->code) ||
           fail(error, ERROR_BROKEN, "%s cannot run true in bash (%s %d) %s", name,
                result->how == FORGE_EXITED ? "exit status" : "signal", result->code,
                trial->output.err->str);
}

/* Returns {"machine", "queued", "scripts": {path: state}}. All is asked in one command, since each
 * may wait in a queue. */
static char *try_runner(void *user, GError **error) {
    RunnerTrial *trial = user;
    trial->deadline = host_clock() + trial->seconds;
    g_autoptr(GString) out = trial->output.out = g_string_new(NULL);
    g_autoptr(GString) err = trial->output.err = g_string_new(NULL);
    g_autoptr(Engine) engine = engine_new_worker(trial->engine, trial->worker, NULL);
    Place *place = engine_place(engine, trial->step, error);
    if (!place)
        return NULL;
    /* Sending the tree takes long, and would change it under a command that is running there. */
    place->synced = TRUE;
    g_autoptr(cJSON) answer = cJSON_CreateObject();
    cJSON *scripts = cJSON_AddObjectToObject(answer, "scripts");
    g_autoptr(GPtrArray) argv = strings_new();
    for (const char *const *word =
             ARGS("bash", "--norc", "-c",
                  "for f; do [ -r \"$f\" ] && printf '%s\\n' \"$f\"; done; true", "bash");
         *word; word++)
        g_ptr_array_add(argv, g_strdup(*word));
    list_scripts(trial, place, scripts, argv);
    const forge_command command = {
        sizeof command,    strings_view(argv),       (const char *[]){NULL},    .user = trial,
        .event = on_event, .output = output_collect, .should_stop = should_stop};
    forge_exit result;
    if (!place_run(place, &command, &result, error) || !explain_exit(trial, &result, error))
        return NULL;
    note_found(out, scripts);
    json_set_text(answer, "machine", place->board ? place->board : place->machine);
    json_set(answer, "queued", cJSON_CreateBool(result.how == FORGE_STOPPED));
    return json_print(answer, FALSE);
}

static void report_scripts(Doctor *doctor, const cJSON *answer) {
    doctor->check = "source_env";
    const cJSON *script = NULL;
    cJSON_ArrayForEach (script, json_get(answer, "scripts")) {
        if (g_str_equal(script->valuestring, "found")) {
            doctor_find(doctor, HEALTH_OK, "%s exists", script->string);
        } else if (g_str_equal(script->valuestring, "unknown")) {
            doctor_find(doctor, HEALTH_OK, "%s is known only in a run, and was not looked for",
                        script->string);
        } else {
            doctor_find(doctor, HEALTH_BROKEN, "%s is missing or unreadable, for steps on %s",
                        script->string, json_text(answer, "machine", ""));
            doctor_fix(doctor, "Correct source_env, or install or build what provides the script");
        }
    }
}

static void check_runner(Doctor *doctor, RunnerTrial *trial) {
    doctor->check = "runner";
    const PluginUse *use = &trial->step->runner;
    g_autoptr(GError) error = NULL;
    g_autofree char *text = doctor_isolate(doctor, try_runner, trial, use->name, &error);
    g_autoptr(cJSON) answer = text ? json_parse(text, use->name, &error) : NULL;
    if (!answer) {
        doctor_find_error(doctor, error);
        doctor_fix(
            doctor,
            "Make it reachable, or correct %s; forge plugin show runner-%s lists the options",
            use->path, use->name);
    } else if (json_is_true(answer, "queued")) {
        doctor_find(doctor, HEALTH_WARNING,
                    "%s answers, but true was still in its queue after %g s", use->name,
                    trial->seconds);
        doctor_fix(doctor, "Try again when a machine is free, or give a longer --timeout");
    } else {
        doctor_find(doctor, HEALTH_OK, "%s runs commands on %s", use->name,
                    json_text(answer, "machine", ""));
        report_scripts(doctor, answer);
    }
}

static RunnerTrial *trial_for(GPtrArray *trials, const Step *step) {
    EACH (RunnerTrial, trial, trials)
        if (plugin_use_equal(&trial->step->runner, &step->runner))
            return trial;
    RunnerTrial *trial = g_new(RunnerTrial, 1);
    *trial = (RunnerTrial){.step = step, .sourcing = g_ptr_array_new()};
    g_ptr_array_add(trials, trial);
    return trial;
}

static void add_task(GPtrArray *trials, const Task *task) {
    if (task)
        EACH (Step, step, task->steps) {
            RunnerTrial *trial = trial_for(trials, step);
            if (task->source_env)
                g_ptr_array_add(trial->sourcing, (Task *)task);
        }
}

void check_runners(Doctor *doctor, Engine *engine) {
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func(trial_free);
    EACH (Task, task, engine->config->tasks)
        add_task(trials, task);
    g_autoptr(Cases) cases = engine->config->suites->len ? suite_load(engine, TRUE, NULL) : NULL;
    if (cases)
        EACH (Definition, definition, cases->definitions) {
            add_task(trials, definition->setup);
            add_task(trials, definition->body);
            add_task(trials, definition->teardown);
        }
    EACH (RunnerTrial, trial, trials) {
        trial->engine = engine;
        trial->seconds = doctor->seconds;
        /* Workers take a list of hosts in turn. */
        int hosts = cJSON_GetArraySize(json_get(trial->step->runner.options, "host"));
        for (; trial->worker < (size_t)MAX(hosts, 1); trial->worker++)
            check_runner(doctor, trial);
    }
}

void check_devices(Doctor *doctor, const Config *config) {
    doctor->check = "devices";
    const Devices *devices = &config->devices;
    if (!devices->ids->len)
        return;
    if (access(devices->lock_dir, W_OK | X_OK) == 0) {
        doctor_find(doctor, HEALTH_OK, "leases can be kept in %s", devices->lock_dir);
        return;
    }
    doctor_find(doctor, HEALTH_BROKEN, "cannot keep leases in %s: %s", devices->lock_dir,
                g_strerror(errno));
    doctor_fix(doctor, "Make devices.lock_dir a folder that all users of the cards can write in");
}
