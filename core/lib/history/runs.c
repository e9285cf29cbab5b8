#include "history/runs.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "history/tracks.h"

#include <string.h>

/* How far the clocks of the machine that commits and the one that tests may differ. */
enum { SKEW_SECONDS = 24 * 3600 };

typedef struct {
    const RunQuery *query;
    Runs *runs;
    char *needle;        /* What the text of a record that --op selects must hold. */
    GSequence *kept;     /* StoredRun, the nearest to the tip first. */
    GHashTable *commits; /* The set of their Landmark. */
    StoredRun next;      /* The row in hand. */
    gboolean done;
    GError *error;
} Reader;

static void run_free(gpointer data) {
    cJSON_Delete(((StoredRun *)data)->record);
    g_free(data);
}

static int later_first(const StoredRun *a, const StoredRun *b) {
    return (a->time < b->time) - (a->time > b->time);
}

static int by_depth(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer unused) {
    const StoredRun *a = left, *b = right;
    return a->commit == b->commit                ? later_first(a, b)
           : a->commit->depth < b->commit->depth ? -1
                                                 : 1;
}

static int by_order(gconstpointer left, gconstpointer right) {
    const StoredRun *a = *(StoredRun *const *)left, *b = *(StoredRun *const *)right;
    return a->commit == b->commit                ? later_first(a, b)
           : a->commit->order > b->commit->order ? -1
                                                 : 1;
}

gboolean runs_select(const char *op, const cJSON *record, const char *name) {
    if (!op || g_str_equal(op, name) || g_str_equal(op, json_text(record, "op", "")))
        return TRUE;
    return text_matches(op, name) && !json_get(json_get(record, "results"), op);
}

static gboolean is_selected(const char *op, const cJSON *record) {
    const cJSON *result = NULL;
    cJSON_ArrayForEach (result, json_get(record, "results"))
        if (result->string && runs_select(op, record, result->string))
            return TRUE;
    return !op || (json_get(record, "op") && runs_select(op, record, json_text(record, "op", "")));
}

/* It may have failed before it came to any operator. */
static gboolean failed_for_all(const cJSON *record) {
    return !json_get(record, "op") && !record_succeeded(record);
}

/* A copy with only the results that `op` selects. */
static cJSON *narrow(const cJSON *record, const char *op) {
    cJSON *copy = cJSON_CreateObject();
    for (const cJSON *member = record->child; member; member = member->next) {
        gboolean by_op = op && cJSON_IsObject(member) &&
                         g_strv_contains(ARGS("results", "samples"), member->string);
        cJSON *kept = cJSON_Duplicate(member, !by_op);
        for (const cJSON *item = by_op ? member->child : NULL; item; item = item->next)
            if (runs_select(op, record, item->string))
                cJSON_AddItemToArray(kept, cJSON_Duplicate(item, TRUE));
        cJSON_AddItemToArray(copy, kept);
    }
    return copy;
}

static GSequenceIter *last_of(GSequence *kept) {
    return g_sequence_iter_prev(g_sequence_get_end_iter(kept));
}

static guint fullness(const Reader *reader) {
    return reader->query->by_commit ? g_hash_table_size(reader->commits)
                                    : (guint)g_sequence_get_length(reader->kept);
}

/* The run that a nearer one would push out, or NULL while there is room. */
static const StoredRun *last_kept(const Reader *reader) {
    guint limit = reader->query->limit;
    return limit && fullness(reader) >= limit ? g_sequence_get(last_of(reader->kept)) : NULL;
}

static void admit(Reader *reader) {
    g_sequence_insert_sorted(reader->kept, g_memdup2(&reader->next, sizeof reader->next), by_depth,
                             NULL);
    g_hash_table_add(reader->commits, reader->next.commit);
    while (reader->query->limit && fullness(reader) > reader->query->limit) {
        StoredRun *last = g_sequence_get(last_of(reader->kept));
        g_sequence_remove(last_of(reader->kept));
        if (((StoredRun *)g_sequence_get(last_of(reader->kept)))->commit != last->commit)
            g_hash_table_remove(reader->commits, last->commit);
        run_free(last);
        reader->runs->cut = TRUE;
    }
}

static gboolean may_be_selected(const Reader *reader, const char *document) {
    return strstr(document, reader->needle) || strstr(document, "\"error\"");
}

/* Decides all that can be decided before the record is parsed. */
static gboolean is_wanted(const forge_record *row, void *user) {
    Reader *reader = user;
    const StoredRun *last = last_kept(reader);
    gint64 seconds = row->time / G_USEC_PER_SEC;
    /* Rows come newest first, and no run is older than its commit. */
    reader->done = last && (!reader->query->tip || seconds + SKEW_SECONDS < last->commit->since);
    reader->runs->cut |= reader->done;
    if (reader->done || !may_be_selected(reader, row->document))
        return reader->done;
    reader->next = (StoredRun){.time = row->time};
    if (!reader->query->tip)
        return TRUE;
    if (!lineage_find(reader->runs->lineage, row->commit, !last, &reader->next.commit,
                      &reader->error))
        return reader->done = TRUE;
    gboolean near = !last || (reader->query->by_commit && reader->next.commit == last->commit) ||
                    (reader->next.commit && by_depth(&reader->next, last, NULL) < 0);
    reader->runs->cut |= !near;
    return near;
}

static gboolean take(const cJSON *record, void *user) {
    Reader *reader = user;
    const RunQuery *query = reader->query;
    if (reader->done)
        return FALSE;
    g_autofree char *objection =
        query->likeness ? baseline_objection(query->likeness, record, FALSE) : NULL;
    if (objection)
        return TRUE;
    gboolean selected = is_selected(query->op, record);
    if (!selected && !failed_for_all(record))
        return TRUE;
    if (!query->tip)
        reader->next.commit =
            lineage_append(reader->runs->lineage, json_text(record, "timestamp", ""),
                           reader->next.time / G_USEC_PER_SEC);
    gboolean dirty = query->tip && json_is_true(record, "dirty");
    if (dirty || !reader->next.commit) {
        *(dirty ? &reader->runs->dirty : &reader->runs->astray) += selected ? 1 : 0;
        return TRUE;
    }
    reader->next.record =
        query->digest ? query->digest(record, query->user) : narrow(record, query->op);
    admit(reader);
    return TRUE;
}

static void keep(gpointer data, gpointer runs) {
    ((StoredRun *)data)->commit->has_runs = TRUE;
    g_ptr_array_add(((Runs *)runs)->list, data);
}

static gboolean read_type(const RunQuery *query, const char *type, Runs *runs, GError **error) {
    /* JSON spells these characters in only one way. */
    const char *op = query->op ? query->op : "";
    g_autofree char *needle =
        g_strndup(op, strspn(op, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."));
    g_autoptr(GSequence) kept = g_sequence_new(NULL);
    g_autoptr(GHashTable) commits = g_hash_table_new(NULL, NULL);
    Reader reader = {
        .query = query, .runs = runs, .needle = needle, .kept = kept, .commits = commits};
    forge_query rows = {sizeof rows, query->repo, query->kind, type, NULL};
    gboolean read = store_visit(query->store, &rows, is_wanted, take, &reader, error);
    g_sequence_foreach(kept, keep, runs);
    return reader.error ? fail_with(read ? error : NULL, &reader.error) : read;
}

/* A run that failed for all operators says nothing of one that its test has never measured. */
static void drop_strangers(Runs *runs, const char *op) {
    g_autofree gboolean *measures = g_new0(gboolean, runs->tracks);
    EACH (StoredRun, run, runs->list)
        measures[run->track] |= is_selected(op, run->record);
    for (guint i = runs->list->len; i-- > 0;)
        if (!measures[((StoredRun *)runs->list->pdata[i])->track])
            g_ptr_array_remove_index_fast(runs->list, i);
}

Runs *runs_read(const RunQuery *query, GError **error) {
    g_autoptr(Runs) runs = g_new(Runs, 1);
    *runs = (Runs){.lineage = lineage_new(query->git, query->tip),
                   .list = g_ptr_array_new_with_free_func(run_free)};
    for (guint i = 0; i < (query->types ? query->types->len : 1); i++)
        if (!read_type(query, query->types ? query->types->pdata[i] : NULL, runs, error))
            return NULL;
    lineage_arrange(runs->lineage);
    tracks_assign(runs);
    if (query->op)
        drop_strangers(runs, query->op);
    runs->shallow = runs->astray && git_is_shallow(query->git);
    g_ptr_array_sort(runs->list, by_order);
    return lineage_name(runs->lineage, error) ? g_steal_pointer(&runs) : NULL;
}

void runs_free(Runs *runs) {
    g_ptr_array_unref(runs->list);
    lineage_free(runs->lineage);
    g_free(runs);
}
