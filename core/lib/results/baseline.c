#include "results/baseline.h"

#include "base/list.h"
#include "base/text.h"

/* An operator that is new must not cost a walk through the whole history. */
enum { MOST_RECORDS_AFTER_A_MATCH = 200 };
enum { SHORTLIST_RECORDS = 16, SHORTLIST_NUMBERS = 4096 };

void likeness_clear(Likeness *likeness) {
    cJSON_Delete(likeness->variables);
}

void likeness_to_json(const Likeness *likeness, cJSON *record) {
    json_set_text(record, "machine", likeness->machine);
    json_set(record, "variables", cJSON_Duplicate(likeness->variables, TRUE));
    g_autoptr(GPtrArray) given = string_map_keys(likeness->given);
    json_set(record, "given", json_from_strings(given));
}

static char *variable_objection(const cJSON *names, const cJSON *theirs, const cJSON *ours) {
    const cJSON *variable = NULL;
    cJSON_ArrayForEach (variable, names) {
        const char *then = variable->string ? json_text(theirs, variable->string, NULL) : NULL;
        const char *now = variable->string ? json_text(ours, variable->string, NULL) : NULL;
        if (g_strcmp0(then, now) != 0)
            return g_strdup_printf("its variable %s was %s, and is now %s", variable->string,
                                   then ? then : "unset", now ? now : "unset");
    }
    return NULL;
}

char *baseline_objection(const Likeness *likeness, const cJSON *record, gboolean for_commit) {
    if (record_is_imported(record))
        return NULL;
    if (for_commit && json_is_true(record, "dirty"))
        return g_strdup("that run was dirty: tracked files were modified");
    const char *machine = json_text(record, "machine", "");
    if (!g_str_equal(machine, likeness->machine))
        return g_strdup_printf("its machine was %s, and is now %s", machine, likeness->machine);
    const cJSON *theirs = json_get(record, "variables");
    char *objection = variable_objection(theirs, theirs, likeness->variables);
    return objection ? objection
                     : variable_objection(likeness->variables, theirs, likeness->variables);
}

typedef struct {
    const Likeness *likeness;
    gboolean for_commit;
    const Measurement *current;
    Baseline *baseline;
    guint since_match;
    gboolean unlike; /* Of the record in hand. */
} Search;

/* Takes the series that are still wanted. Returns why it took none, or NULL. */
static char *take_series(Search *search, const cJSON *record) {
    g_autoptr(Measurement) stored = measurement_from_json(record);
    if (!stored || !stored->series->len)
        return g_strdup("that run has no numbers");
    if (!search->current)
        return NULL;
    Measurement *found = search->baseline->measurement;
    guint before = found->series->len;
    g_autofree char *objection = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (Series, series, stored->series) {
        const Series *now = measurement_find(search->current, series->name);
        g_ptr_array_add(names, series->name);
        if (!now || measurement_find(found, series->name))
            continue;
        if (!record_is_imported(record) && !g_str_equal(now->unit, series->unit)) {
            text_replace(&objection, g_strdup_printf("its unit was '%s', and is now '%s'",
                                                     series->unit, now->unit));
            continue;
        }
        Series *kept = measurement_set(found, series->name, series->value, now->unit, now->better);
        g_array_append_vals(g_array_set_size(kept->samples, 0), series->samples->data,
                            series->samples->len);
    }
    g_autoptr(GPtrArray) missing = measurement_beyond(stored, search->current);
    gboolean same_op = g_strcmp0(json_text(record, "op", NULL), search->likeness->op) == 0;
    if (!before && found->series->len && same_op)
        g_ptr_array_extend(search->baseline->missing, missing, strings_copy, NULL);
    if (found->series->len > before)
        return NULL;
    search->unlike = objection || (same_op && !record_is_imported(record));
    g_autofree char *list = text_list(names, 10);
    return objection ? g_steal_pointer(&objection)
                     : g_strdup_printf("it has other operators: %s", list);
}

static gboolean visit(const cJSON *record, void *user) {
    Search *search = user;
    Baseline *baseline = search->baseline;
    g_autofree char *objection =
        record_succeeded(record) ? baseline_objection(search->likeness, record, search->for_commit)
                                 : g_strdup("that run failed");
    const cJSON *results = json_get(record, "results");
    search->unlike = objection && record_succeeded(record) && results && results->child;
    if (!objection)
        objection = take_series(search, record);
    if (!objection) {
        cJSON *source = json_append_object(baseline->sources);
        json_set_text(source, "id", json_text(record, "id", NULL));
        json_set_text(source, "commit", json_text(record, "commit", ""));
        json_set_text(source, "timestamp", json_text(record, "timestamp", ""));
        cJSON_AddBoolToObject(source, "dirty", json_is_true(record, "dirty"));
        cJSON_AddBoolToObject(source, "imported", record_is_imported(record));
    } else if (!baseline->objection || (search->unlike && !baseline->unlike)) {
        text_replace(&baseline->objection, g_steal_pointer(&objection));
        baseline->unlike = search->unlike;
    }
    if (!baseline->sources->child)
        return TRUE;
    return search->current && baseline->measurement->series->len < search->current->series->len &&
           search->since_match++ < MOST_RECORDS_AFTER_A_MATCH;
}

static Search search_start(const Likeness *likeness, const char *commit, const Measurement *current,
                           Baseline *baseline) {
    baseline_clear(baseline);
    *baseline = (Baseline){
        .measurement = measurement_new(), .sources = cJSON_CreateArray(), .missing = strings_new()};
    return (Search){likeness, commit != NULL, current, baseline, 0, FALSE};
}

typedef struct {
    Search search;
    Shortlist *shortlist;
    gboolean searching;
    int numbers;
} Preview;

static gboolean preview_record(const cJSON *record, void *user) {
    Preview *preview = user;
    Shortlist *shortlist = preview->shortlist;
    preview->searching = preview->searching && visit(record, &preview->search);
    shortlist->complete =
        shortlist->records->len < SHORTLIST_RECORDS && preview->numbers < SHORTLIST_NUMBERS;
    if (shortlist->complete) {
        g_ptr_array_add(shortlist->records, cJSON_Duplicate(record, TRUE));
        preview->numbers += cJSON_GetArraySize(json_get(record, "results"));
    }
    return preview->searching || shortlist->complete;
}

Shortlist *baseline_preview(Store *store, const Likeness *likeness, const char *commit,
                            Baseline *baseline, GError **error) {
    Shortlist *shortlist = g_new(Shortlist, 1);
    *shortlist = (Shortlist){g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete), TRUE};
    forge_query query = {sizeof query, likeness->repo, "test", likeness->type, commit};
    Preview preview = {search_start(likeness, commit, NULL, baseline), shortlist, TRUE, 0};
    if (!store_visit(store, &query, NULL, preview_record, &preview, error))
        g_clear_pointer(&shortlist, shortlist_free);
    return shortlist;
}

void shortlist_free(Shortlist *shortlist) {
    g_ptr_array_unref(shortlist->records);
    g_free(shortlist);
}

/* Returns whether the store could add nothing. */
static gboolean search_shortlist(Search search, const Shortlist *shortlist) {
    EACH (cJSON, record, shortlist->records)
        if (!visit(record, &search))
            return TRUE;
    return shortlist->complete && search.baseline->sources->child;
}

gboolean baseline_find(Store *store, const Likeness *likeness, const char *commit,
                       const Shortlist *shortlist, const Measurement *current, Baseline *baseline,
                       GError **error) {
    if (shortlist && search_shortlist(search_start(likeness, commit, current, baseline), shortlist))
        return TRUE;
    forge_query query = {sizeof query, likeness->repo, "test", likeness->type, commit};
    Search search = search_start(likeness, commit, current, baseline);
    return store_visit(store, &query, NULL, visit, &search, error);
}

void baseline_clear(Baseline *baseline) {
    g_clear_pointer(&baseline->measurement, measurement_free);
    cJSON_Delete(baseline->sources);
    g_clear_pointer(&baseline->missing, g_ptr_array_unref);
    g_free(baseline->objection);
}
