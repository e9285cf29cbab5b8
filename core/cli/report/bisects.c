/* "bisects": each stored search, with its probes laid along the commits. */
#include "base/list.h"
#include "base/text.h"
#include "culprit.h"

#include <math.h>

enum { MOST_SERIES = 12, MOST_FILES = 8 };

static void add_culprit(const Bulletin *bulletin, const cJSON *culprit, cJSON *entry) {
    bulletin_set_commit(bulletin, entry, "commit", json_text(culprit, "commit", ""));
    cJSON_AddNumberToObject(entry, "confidence", json_number(culprit, "confidence", NAN));
    json_set_text(entry, "subject", json_text(culprit, "subject", ""));
    const char *author = json_text(culprit, "author", "");
    g_autofree char *name = g_strndup(author, strcspn(author, "<"));
    json_set_text(entry, "author", g_strchomp(name));
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(culprit, "files"))
        if (item->valuestring)
            g_ptr_array_add(files, item->valuestring);
    g_autofree char *list = text_list(files, MOST_FILES);
    json_set_text(entry, "files", list);
    cJSON *effects = cJSON_AddArrayToObject(entry, "effects");
    cJSON_ArrayForEach (item, json_get(culprit, "effects")) {
        cJSON *effect = json_append_object(effects);
        json_set_text(effect, "op", json_text(item, "op", ""));
        json_set_text(effect, "unit", json_text(item, "unit", ""));
        cJSON_AddNumberToObject(effect, "before",
                                json_number(json_get(item, "before"), "value", NAN));
        cJSON_AddNumberToObject(effect, "after",
                                json_number(json_get(item, "after"), "value", NAN));
    }
}

static void add_name(GPtrArray *names, const char *name, guint most) {
    if (name && names->len < most && !strings_contain(names, name))
        g_ptr_array_add(names, (char *)name);
}

/* The operators worth a chart: those that were blamed, or else the first few. */
static GPtrArray *choose_series(const cJSON *bisect) {
    GPtrArray *names = g_ptr_array_new();
    const cJSON *item = NULL, *name = NULL;
    cJSON_ArrayForEach (item, json_get(bisect, "culprits"))
        cJSON_ArrayForEach (name, json_get(item, "ops"))
            add_name(names, name->valuestring, MOST_SERIES);
    if (!names->len)
        cJSON_ArrayForEach (item, json_get(bisect, "probes"))
            cJSON_ArrayForEach (name, json_get(item, "results"))
                add_name(names, name->string, MOST_SERIES);
    return names;
}

static void add_series(const cJSON *bisect, const char *name, cJSON *entry) {
    json_set_text(entry, "op", name);
    const cJSON *probe = NULL;
    cJSON_ArrayForEach (probe, json_get(bisect, "probes"))
        if (json_get(json_get(probe, "results"), name)) {
            json_set_text(
                entry, "unit",
                json_text(json_get(probe, "other_units"), name, json_text(probe, "unit", "")));
            return;
        }
}

/* All the probes of one commit. */
static void add_stop(const cJSON *bisect, const char *commit, GPtrArray *names, cJSON *stop) {
    cJSON *probes = cJSON_AddArrayToObject(stop, "probes");
    const cJSON *probe = NULL;
    cJSON_ArrayForEach (probe, json_get(bisect, "probes")) {
        if (!g_str_equal(json_text(probe, "commit", ""), commit))
            continue;
        cJSON *entry = json_append_object(probes);
        json_set_text(entry, "status", json_text(probe, "status", "untestable"));
        bulletin_set_cause(stop, "cause", json_text(probe, "failure", NULL));
        cJSON *values = cJSON_AddArrayToObject(entry, "values");
        EACH (char, name, names)
            cJSON_AddItemToArray(
                values, cJSON_CreateNumber(json_number(json_get(probe, "results"), name, NAN)));
    }
}

static int by_place(gconstpointer a, gconstpointer b, gpointer order) {
    return (int)commits_place(order, *(char *const *)a) -
           (int)commits_place(order, *(char *const *)b);
}

/* The ends come first and last. Commits that git no longer has stay in the order of probing. */
static gboolean add_stops(const Bulletin *bulletin, const cJSON *bisect, GPtrArray *names,
                          cJSON *entry, GError **error) {
    const char *good = json_text(bisect, "good", ""), *bad = json_text(bisect, "bad", "");
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    add_name(ids, good, G_MAXUINT);
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(bisect, "probes"))
        add_name(ids, json_text(item, "commit", ""), G_MAXUINT);
    cJSON_ArrayForEach (item, json_get(bisect, "culprits"))
        add_name(ids, json_text(item, "commit", ""), G_MAXUINT);
    g_autoptr(GHashTable) order = commits_order(bulletin->commits, ids, ids, error);
    if (!order)
        return FALSE;
    gboolean ordered = TRUE;
    EACH (char, id, ids)
        ordered &= commits_place(order, id) > 0;
    guint last = 0;
    if (ordered)
        g_ptr_array_sort_with_data(ids, by_place, order);
    if (g_ptr_array_find_with_equal_func(ids, bad, g_str_equal, &last))
        g_ptr_array_add(ids, g_ptr_array_remove_index(ids, last));
    cJSON_AddBoolToObject(entry, "ordered", ordered);
    cJSON *stops = cJSON_AddArrayToObject(entry, "stops");
    EACH (char, id, ids) {
        cJSON *stop = json_append_object(stops);
        bulletin_set_commit(bulletin, stop, "commit", id);
        cJSON_AddNumberToObject(stop, "place", commits_place(order, id));
        add_stop(bisect, id, names, stop);
    }
    return TRUE;
}

static gboolean add_bisect(const Bulletin *bulletin, const cJSON *bisect, cJSON *entry,
                           GError **error) {
    json_copy_members(entry, bisect,
                      ARGS("type", "case", "op", "machine", "strategy", "outcome", "timestamp",
                           "builds", "tests"));
    bulletin_set_cause(entry, "reason", json_text(bisect, "reason", NULL));
    bulletin_set_commit(bulletin, entry, "good", json_text(bisect, "good", ""));
    bulletin_set_commit(bulletin, entry, "bad", json_text(bisect, "bad", ""));
    cJSON *culprits = cJSON_AddArrayToObject(entry, "culprits");
    cJSON *candidates = cJSON_AddArrayToObject(entry, "candidates");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(bisect, "culprits"))
        add_culprit(bulletin, item, json_append_object(culprits));
    cJSON_ArrayForEach (item, json_get(bisect, "candidates"))
        if (item->valuestring)
            cJSON_AddItemToArray(candidates, commits_refer(bulletin->commits, item->valuestring));
    g_autoptr(GPtrArray) names =
        bisect_is_pass_fail(bulletin, bisect) ? g_ptr_array_new() : choose_series(bisect);
    cJSON *series = cJSON_AddArrayToObject(entry, "series");
    EACH (char, name, names)
        add_series(bisect, name, json_append_object(series));
    return add_stops(bulletin, bisect, names, entry, error);
}

gboolean bisects_add(const Bulletin *bulletin, GError **error) {
    cJSON *list = cJSON_AddArrayToObject(bulletin->document, "bisects");
    EACH (cJSON, bisect, bulletin->bisects)
        if (!add_bisect(bulletin, bisect, json_append_object(list), error))
            return FALSE;
    return TRUE;
}
