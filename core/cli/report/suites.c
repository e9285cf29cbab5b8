/* "suite_runs", the oldest first; "cases", with a mark for each of those runs; and "red_cases". */
#include "base/list.h"
#include "red.h"
#include "suite/suite.h"

/* Every case keeps its mark, but a run in which thousands fail explains only so many. */
enum { MOST_EXPLAINED = 200 };

enum {
    MARK_ABSENT = ' ',
    MARK_PASSED = '.',
    MARK_RETRIED = 'r',
    MARK_KNOWN_FLAKE = 'k',
    MARK_FAILED = 'F',
    MARK_CRITICAL = 'C'
};

typedef struct {
    const char *id;
    char *marks;
    GHashTable *failures; /* The record of a run to this case's entry in its "failed". */
} Row;

typedef struct {
    const Bulletin *bulletin;
    GPtrArray *rows; /* Row, in the order first seen. */
    GHashTable *by_id;
    GHashTable *order; /* The places of HEAD's history. */
} Grid;

static void row_free(gpointer data) {
    Row *row = data;
    g_free(row->marks);
    g_hash_table_unref(row->failures);
    g_free(row);
}

static Row *row_of(Grid *grid, const char *id) {
    Row *row = g_hash_table_lookup(grid->by_id, id);
    if (!row) {
        row = g_new(Row, 1);
        *row = (Row){id, g_strnfill(grid->bulletin->suites->len, MARK_ABSENT),
                     g_hash_table_new(NULL, NULL)};
        g_ptr_array_add(grid->rows, row);
        g_hash_table_insert(grid->by_id, (char *)id, row);
    }
    return row;
}

static const cJSON *run_at(const Grid *grid, guint column) {
    return grid->bulletin->suites->pdata[grid->bulletin->suites->len - 1 - column];
}

static guint place_of(const Grid *grid, guint column) {
    return commits_place(grid->order, json_text(run_at(grid, column), "commit", ""));
}

static gboolean is_astray(const Grid *grid, guint column) {
    return grid->bulletin->head && !place_of(grid, column);
}

static gboolean is_dirty(const Grid *grid, guint column) {
    return grid->bulletin->head && json_is_true(run_at(grid, column), "dirty");
}

static void explain(const cJSON *failure, cJSON *entry) {
    const char *artifacts = json_text(failure, "artifact_dir", NULL);
    g_autofree char *folder = artifacts ? g_path_get_dirname(artifacts) : NULL;
    json_set_text(entry, "name", json_text(failure, "test_case_id", ""));
    json_set_text(entry, "suite", json_text(failure, "suite", NULL));
    cJSON_AddBoolToObject(entry, "critical", json_is_true(failure, "critical"));
    cJSON_AddNumberToObject(entry, "attempts", json_number(failure, "attempts", 1));
    /* The record names a key of `expect` bare, and "exit_code 0" would read as what happened. */
    const char *unmet = json_text(failure, "failed_expect", "");
    gboolean bare = g_regex_match_simple("^(exit_code|std(out|err)_|file_exists|metrics)", unmet,
                                         G_REGEX_RAW, 0);
    g_autofree char *cause = g_strconcat(bare ? "expected " : "", unmet, NULL);
    bulletin_set_cause(entry, "cause", cause);
    bulletin_set_archive(entry, folder);
}

static void mark_cases(Grid *grid, guint column, cJSON *explained) {
    const cJSON *run = run_at(grid, column), *item = NULL;
    guint count = 0;
    cJSON_ArrayForEach (item, json_get(run, "failed")) {
        Row *row = row_of(grid, json_text(item, "test_case_id", ""));
        row->marks[column] = (char)(json_is_true(item, "critical") ? MARK_CRITICAL
                                    : json_is_true(item, "pass")   ? MARK_RETRIED
                                                                   : MARK_FAILED);
        g_hash_table_insert(row->failures, (cJSON *)run, (cJSON *)item);
        if (count++ < MOST_EXPLAINED)
            explain(item, json_append_object(explained));
    }
    cJSON_ArrayForEach (item, json_get(run, "known_flakes"))
        if (item->valuestring)
            row_of(grid, item->valuestring)->marks[column] = MARK_KNOWN_FLAKE;
    cJSON_ArrayForEach (item, json_get(run, "passed"))
        if (item->valuestring)
            row_of(grid, item->valuestring)->marks[column] = MARK_PASSED;
}

static void add_run(Grid *grid, guint column, cJSON *entry) {
    const cJSON *run = run_at(grid, column);
    bulletin_set_commit(grid->bulletin, entry, "commit", json_text(run, "commit", ""));
    json_set_text(entry, "time", json_text(run, "timestamp", NULL));
    json_set_text(entry, "machine", json_text(run, "machine", NULL));
    json_set_text(entry, "reason", json_text(run, "reason", ""));
    json_set_text(entry, "correlation_id", json_text(run, "correlation_id", ""));
    cJSON_AddBoolToObject(entry, "passed", record_succeeded(run));
    cJSON_AddBoolToObject(entry, "dirty", is_dirty(grid, column));
    cJSON_AddBoolToObject(entry, "astray", is_astray(grid, column));
    mark_cases(grid, column, cJSON_AddArrayToObject(entry, "failures"));
}

static int newest_commit_first(gconstpointer a, gconstpointer b, gpointer grid) {
    guint left = *(const guint *)a, right = *(const guint *)b;
    int places = (int)place_of(grid, right) - (int)place_of(grid, left);
    return places ? places : (int)right - (int)left;
}

/* The columns of the runs that stand for a commit of HEAD's history, in groups of like runs. */
static GPtrArray *group_columns(Grid *grid) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint column = grid->bulletin->suites->len; column-- > 0;) {
        if (is_dirty(grid, column) || is_astray(grid, column))
            continue;
        GArray *group = NULL;
        EACH (GArray, other, groups)
            if (streak_admits(run_at(grid, column), run_at(grid, g_array_index(other, guint, 0))))
                group = other;
        if (!group)
            g_ptr_array_add(groups, group = g_array_new(FALSE, FALSE, sizeof column));
        g_array_append_val(group, column);
    }
    EACH (GArray, group, groups)
        g_array_sort_with_data(group, newest_commit_first, grid);
    return groups;
}

/* A known flake is never red, but neither is it a good end for a bisect. */
static Streak follow(const Grid *grid, const Row *row, const GArray *columns) {
    Streak streak = {0};
    for (guint i = 0; i < columns->len && !streak.closed; i++) {
        guint column = g_array_index(columns, guint, i);
        char mark = row->marks[column];
        if (mark != MARK_ABSENT)
            streak_extend(&streak, run_at(grid, column),
                          json_text(run_at(grid, column), "commit", ""),
                          mark == MARK_FAILED || mark == MARK_CRITICAL ||
                              (mark == MARK_KNOWN_FLAKE && streak.newest));
    }
    return streak;
}

static void add_red_cases(Grid *grid) {
    const Bulletin *bulletin = grid->bulletin;
    cJSON *list = cJSON_AddArrayToObject(bulletin->document, "red_cases");
    g_autoptr(GPtrArray) groups = group_columns(grid);
    /* A case that has left the suite files can never turn green. */
    g_autoptr(Cases) cases = groups->len ? suite_load(bulletin->session->engine, TRUE, NULL) : NULL;
    gboolean listed = cases && cases_report(cases, bulletin->session->config, NULL);
    guint count = 0;
    EACH (GArray, columns, groups)
        EACH (Row, row, grid->rows) {
            Streak streak = follow(grid, row, columns);
            if (!streak.failing || (listed && !g_hash_table_contains(cases->by_id, row->id)) ||
                count++ >= MOST_EXPLAINED)
                continue;
            cJSON *entry = json_append_object(list);
            explain(g_hash_table_lookup(row->failures, streak.newest), entry);
            red_describe(bulletin, &streak, FLAG_CASE, row->id, entry);
        }
    cJSON_AddNumberToObject(bulletin->document, "red_case_count", count);
    cJSON_AddBoolToObject(bulletin->document, "suites_count", groups->len > 0);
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
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(row_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    Grid grid = {bulletin, rows, by_id, order};
    cJSON *runs = cJSON_AddArrayToObject(bulletin->document, "suite_runs");
    for (guint column = 0; column < bulletin->suites->len; column++)
        add_run(&grid, column, json_append_object(runs));
    cJSON *cases = cJSON_AddArrayToObject(bulletin->document, "cases");
    EACH (Row, row, rows)
        cJSON_AddItemToArray(cases, cJSON_CreateStringArray(ARGS(row->id, row->marks), 2));
    add_red_cases(&grid);
    return TRUE;
}
