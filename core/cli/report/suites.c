/* The grid: "suite_runs", the oldest first, and "cases", with a mark for each of those runs. */
#include "base/list.h"
#include "bulletin.h"
#include "marks.h"

typedef struct {
    const Bulletin *bulletin;
    GHashTable *order; /* The places of HEAD's history. */
    cJSON *cases;      /* In the order first seen. */
    GHashTable *marks; /* A case's id to its text of marks in `cases`. */
    /* Of the run in hand: */
    guint column, explained;
    cJSON *failures;
} Grid;

static void set_mark(void *user, const char *id, char mark, const cJSON *failure) {
    Grid *grid = user;
    char *marks = g_hash_table_lookup(grid->marks, id);
    if (!marks) {
        g_autofree char *blank = g_strnfill(grid->bulletin->suites->len, MARK_ABSENT);
        cJSON *row = cJSON_CreateStringArray(ARGS(id, blank), 2);
        cJSON_AddItemToArray(grid->cases, row);
        g_hash_table_insert(grid->marks, (char *)id, marks = row->child->next->valuestring);
    }
    marks[grid->column] = mark;
    if (failure && grid->explained++ < MOST_EXPLAINED)
        marks_explain(failure, json_append_object(grid->failures));
}

static void add_run(Grid *grid, const cJSON *run, cJSON *entry) {
    const char *commit = json_text(run, "commit", ""), *head = grid->bulletin->head;
    bulletin_set_commit(grid->bulletin, entry, "commit", commit);
    json_set_text(entry, "time", json_text(run, "timestamp", NULL));
    json_set_text(entry, "machine", json_text(run, "machine", NULL));
    json_set_text(entry, "reason", json_text(run, "reason", ""));
    json_set_text(entry, "correlation_id", json_text(run, "correlation_id", ""));
    cJSON_AddBoolToObject(entry, "passed", record_succeeded(run));
    cJSON_AddBoolToObject(entry, "dirty", head && json_is_true(run, "dirty"));
    cJSON_AddBoolToObject(entry, "astray", head && !commits_place(grid->order, commit));
    grid->failures = cJSON_AddArrayToObject(entry, "failures");
    grid->explained = 0;
    marks_visit(run, set_mark, grid);
}

gboolean suites_add(const Bulletin *bulletin, GError **error) {
    g_autoptr(GPtrArray) tips = g_ptr_array_new();
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    EACH (cJSON, run, bulletin->suites)
        g_ptr_array_add(ids, (char *)json_text(run, "commit", ""));
    if (bulletin->head && ids->len)
        g_ptr_array_add(tips, bulletin->head);
    g_autoptr(GHashTable) order = commits_order(bulletin->commits, tips, ids, error);
    if (!order)
        return FALSE;
    g_autoptr(GHashTable) marks = g_hash_table_new(g_str_hash, g_str_equal);
    cJSON *runs = cJSON_AddArrayToObject(bulletin->document, "suite_runs");
    Grid grid = {.bulletin = bulletin,
                 .order = order,
                 .cases = cJSON_AddArrayToObject(bulletin->document, "cases"),
                 .marks = marks};
    for (guint i = bulletin->suites->len; i-- > 0; grid.column++)
        add_run(&grid, bulletin->suites->pdata[i], json_append_object(runs));
    return TRUE;
}
