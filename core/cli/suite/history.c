#include "history.h"

#include "base/list.h"

/* Filtered runs lack most cases, so more records are read than a window has runs. A case that is
 * new must still not cost a walk through the whole history. */
enum { RECORDS_FOR_EACH_RUN = 25 };

typedef struct {
    GHashTable *histories;
    guint most, incomplete, records_left;
} Reader;

static void history_free(gpointer data) {
    g_string_free(((History *)data)->runs, TRUE);
    g_free(data);
}

static void add_run(Reader *reader, const char *id, char mark, gboolean red) {
    History *history = id ? g_hash_table_lookup(reader->histories, id) : NULL;
    if (!history || history->runs->len >= reader->most)
        return;
    history->was_red |= red && !history->runs->len;
    g_string_append_c(history->runs, mark);
    reader->incomplete -= history->runs->len == reader->most ? 1 : 0;
}

static gboolean read_record(const cJSON *record, void *user) {
    Reader *reader = user;
    const cJSON *entry = NULL;
    cJSON_ArrayForEach (entry, json_get(record, "passed"))
        add_run(reader, entry->valuestring, '.', FALSE);
    cJSON_ArrayForEach (entry, json_get(record, "failed"))
        add_run(reader, json_text(entry, "test_case_id", NULL), 'F',
                !json_is_true(entry, "pass") || json_is_true(entry, "critical"));
    return reader->incomplete && --reader->records_left;
}

GHashTable *history_read(Store *store, const Config *config, GPtrArray *cases, guint most,
                         GError **error) {
    g_autoptr(GHashTable) histories =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, history_free);
    EACH (Case, item, cases)
        g_hash_table_insert(histories, item->id,
                            g_memdup2(&(History){g_string_new(NULL), FALSE}, sizeof(History)));
    Reader reader = {histories, most, cases->len,
                     MIN(config->policy.flake_window, G_MAXUINT16) * RECORDS_FOR_EACH_RUN};
    forge_query query = {sizeof query, config->name, "suite", NULL, NULL};
    store_visit(store, &query, NULL, read_record, &reader, error);
    return g_steal_pointer(&histories);
}

double history_failure_rate(const History *history) {
    guint failures = 0;
    for (const char *run = history->runs->str; *run; run++)
        failures += *run == 'F' ? 1 : 0;
    return history->runs->len ? failures / (double)history->runs->len : 0;
}

const char *history_class(const History *history, const Case *item, const Policy *policy) {
    double rate = history_failure_rate(history);
    if (history->runs->len < policy->flake_min_runs)
        return "too_new";
    if (rate == 0)
        return "stable";
    if (!case_is_allowed_flake(item, policy))
        return "real_fail";
    return rate >= policy->flake_rate ? "quarantine" : "flake";
}
