#include "queue.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

/* One JSON object on each line, which starts with its id. The name carries the format's version. */
#define DONE_FILE "done.1"

enum { EXIT_CANCELLED = EXIT_SIGNAL_BASE + SIGTERM };

char *queue_path(const Host *host, const char *name) {
    return g_build_filename(host->home, "daemon", name, NULL);
}

char *queue_task_path(const Host *host, const char *id, const char *suffix) {
    return g_strconcat(host->home, "/daemon/active/", id, suffix, NULL);
}

char *queue_log_path(const Host *host, const char *id) {
    return g_strconcat(host->home, "/logs/", id, ".log", NULL);
}

gboolean queue_has(const Host *host, const char *id, const char *suffix) {
    g_autofree char *path = queue_task_path(host, id, suffix);
    return file_exists(path);
}

GPtrArray *queue_ids(const Host *host) {
    GPtrArray *ids = strings_new();
    g_autofree char *folder = queue_path(host, "active");
    g_autoptr(GPtrArray) names = file_list(folder);
    EACH (char, name, names)
        if (g_str_has_suffix(name, ".json"))
            g_ptr_array_add(ids, g_strndup(name, strlen(name) - strlen(".json")));
    return ids;
}

cJSON *queue_load(const Host *host, const char *id, GError **error) {
    g_autofree char *path = queue_task_path(host, id, ".json");
    g_autoptr(cJSON) task = json_load_state(path, error);
    if (task && !json_get(task, "launch") && file_exists(path))
        error_set(error, ERROR_BROKEN, "%s is damaged", path);
    return json_get(task, "launch") ? g_steal_pointer(&task) : NULL;
}

gboolean queue_save(const Host *host, cJSON *task, GError **error) {
    g_autofree char *path = queue_task_path(host, json_text(task, "id", ""), ".json");
    return json_save_state(path, task, WRITE_DURABLE, error);
}

static char *read_done(const Host *host) {
    g_autofree char *path = queue_path(host, DONE_FILE);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static cJSON *find_done(const Host *host, const char *id) {
    g_autofree char *text = read_done(host);
    g_autofree char *start = g_strdup_printf("{\"id\":\"%s\"", id);
    cJSON *task = NULL;
    for (char *at = text; !task && at && (at = strstr(at, start));)
        task = cJSON_Parse(strsep(&at, "\n")); /* NULL if a crash cut it short. */
    return task;
}

static void remove_active(const Host *host, const char *id) {
    static const char *const suffixes[] = {".json", ".cancel", ".lock"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = queue_task_path(host, id, suffixes[i]);
        unlink(path);
    }
}

gboolean queue_is_over(const Host *host, const char *id) {
    g_autoptr(cJSON) done = find_done(host, id);
    if (done)
        remove_active(host, id);
    return done != NULL;
}

static cJSON *public_part(const cJSON *task, gboolean daemon_runs) {
    cJSON *shown = cJSON_Duplicate(task, TRUE);
    cJSON_DeleteItemFromObjectCaseSensitive(shown, "launch");
    cJSON_DeleteItemFromObjectCaseSensitive(shown, "format");
    if (!daemon_runs && g_str_equal(json_text(shown, "state", ""), STATE_RUNNING))
        json_set_text(shown, "state", STATE_INTERRUPTED);
    return shown;
}

gboolean queue_finish(const Host *host, const cJSON *task, const char *state, int exit_code,
                      GError **error) {
    g_autoptr(cJSON) done = public_part(task, TRUE);
    g_autofree char *now = text_timestamp();
    json_set_text(done, "state", state ? state : exit_code ? "failed" : "completed");
    json_set_text(done, "finished", now);
    cJSON_AddNumberToObject(done, "exit_code", exit_code);
    g_autofree char *text = json_print(done, FALSE);
    g_autofree char *path = queue_path(host, DONE_FILE);
    if (!file_append_line(path, text, WRITE_DURABLE, error))
        return FALSE;
    remove_active(host, json_text(task, "id", ""));
    return TRUE;
}

gboolean queue_finish_cancelled(const Host *host, const cJSON *task, GError **error) {
    return queue_is_over(host, json_text(task, "id", "")) ||
           queue_finish(host, task, STATE_CANCELLED, EXIT_CANCELLED, error);
}

cJSON *queue_describe(const Host *host, const char *id, gboolean daemon_runs, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) active = text_is_file_name(id) ? queue_load(host, id, &cause) : NULL;
    cJSON *done = find_done(host, id);
    if (done || active)
        return done ? done : public_part(active, daemon_runs);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    else
        error_set(error, ERROR_USAGE, "there is no task '%s'; forge task list --all shows them",
                  id);
    return NULL;
}

static int by_submission(gconstpointer a, gconstpointer b) {
    double left = json_number(*(cJSON *const *)a, "order", 0),
           right = json_number(*(cJSON *const *)b, "order", 0);
    return (left > right) - (left < right);
}

/* Call it before the finished ones are read, so that one that ends meanwhile is not missed. */
static GHashTable *load_active(const Host *host, GPtrArray *ids, gboolean daemon_runs) {
    GHashTable *tasks =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)cJSON_Delete);
    EACH (char, id, ids) {
        g_autoptr(cJSON) task = queue_load(host, id, NULL);
        if (task)
            g_hash_table_insert(tasks, id, public_part(task, daemon_runs));
    }
    return tasks;
}

/* The text that follows `opening` in a finished task's line, which is cut at its end. Parsing the
 * line would be most of the cost of a count. */
static const char *cut_member(char *line, const char *opening) {
    char *text = strstr(line, opening);
    text = text ? text + strlen(opening) : strchr(line, '\0');
    text[strcspn(text, "\"")] = '\0';
    return text;
}

static void count_state(cJSON *counts, const char *state) {
    cJSON *count = json_get(counts, state);
    if (count)
        cJSON_SetNumberHelper(count, count->valuedouble + 1);
}

void queue_count(const Host *host, gboolean daemon_runs, cJSON *counts) {
    g_autoptr(GPtrArray) ids = queue_ids(host);
    g_autoptr(GHashTable) waiting = load_active(host, ids, daemon_runs);
    g_autofree char *text = read_done(host);
    for (char *at = text; at;) {
        char *line = strsep(&at, "\n");
        if (!g_str_has_suffix(line, "}"))
            continue;
        count_state(counts, cut_member(line, "\"state\":\""));
        g_hash_table_remove(waiting, cut_member(line, "{\"id\":\""));
    }
    EACH (char, id, ids)
        count_state(counts, json_text(g_hash_table_lookup(waiting, id), "state", ""));
}

cJSON *queue_list(const Host *host, gboolean active, gboolean over, gboolean daemon_runs) {
    g_autoptr(GPtrArray) ids = active ? queue_ids(host) : strings_new();
    g_autoptr(GHashTable) waiting = load_active(host, ids, daemon_runs);
    cJSON *list = cJSON_CreateArray();
    g_autofree char *text = over ? read_done(host) : g_strdup("");
    for (char *at = text; at;) {
        cJSON *task = cJSON_Parse(strsep(&at, "\n"));
        g_hash_table_remove(waiting, json_text(task, "id", ""));
        cJSON_AddItemToArray(list, task);
    }
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    EACH (char, id, ids)
        if (g_hash_table_contains(waiting, id))
            g_ptr_array_add(rest, g_hash_table_lookup(waiting, id));
    g_ptr_array_sort(rest, by_submission);
    EACH (cJSON, task, rest)
        cJSON_AddItemToArray(list, cJSON_Duplicate(task, TRUE));
    return list;
}

gboolean queue_state_is_over(const cJSON *task) {
    return json_get(task, "finished") != NULL;
}
