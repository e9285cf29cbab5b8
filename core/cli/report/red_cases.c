/* "red_cases": the suite cases that fail now. They come from the runs of the newest commits, which
 * may be far more than the grid shows. */
#include "base/list.h"
#include "history/tracks.h"
#include "marks.h"
#include "red.h"
#include "suite/suite.h"

typedef struct {
    GPtrArray *ids;      /* In the order first seen. */
    GHashTable *numbers; /* Each of those to its index. */
    GString *marks;      /* Of the run in hand, by that index. */
} Roll;

static void set_mark(void *user, const char *id, char mark, G_GNUC_UNUSED const cJSON *failure) {
    Roll *roll = user;
    if (!g_hash_table_contains(roll->numbers, id)) {
        char *kept = g_strdup(id);
        g_hash_table_insert(roll->numbers, kept, GUINT_TO_POINTER(roll->ids->len));
        g_ptr_array_add(roll->ids, kept);
    }
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(roll->numbers, id));
    while (roll->marks->len <= number)
        g_string_append_c(roll->marks, MARK_ABSENT);
    roll->marks->str[number] = mark;
}

/* A byte for each case, where the record has its name. */
static cJSON *digest(const cJSON *record, void *user) {
    Roll *roll = user;
    g_string_truncate(roll->marks, 0);
    marks_visit(record, set_mark, roll);
    cJSON *kept = cJSON_CreateObject();
    json_copy_members(kept, record,
                      ARGS("format", "kind", "type", "timestamp", "machine", "variables", "given",
                           "op", "failed"));
    json_set_text(kept, "marks", roll->marks->str);
    return kept;
}

/* A known flake is never red, but neither is it a good end for a bisect. */
static void follow(Streak *streaks, const StoredRun *run) {
    const char *marks = json_text(run->record, "marks", "");
    for (size_t i = 0; marks[i]; i++)
        if (marks[i] != MARK_ABSENT)
            streak_extend(&streaks[i], run->record, run->commit->id,
                          marks[i] == MARK_FAILED || marks[i] == MARK_CRITICAL ||
                              (marks[i] == MARK_KNOWN_FLAKE && streaks[i].newest));
}

static void add_case(const Bulletin *bulletin, const Streak *streak, const char *id,
                     GHashTable *varying, cJSON *entry) {
    const cJSON *failure = NULL;
    cJSON_ArrayForEach (failure, json_get(streak->newest, "failed"))
        if (g_str_equal(json_text(failure, "test_case_id", ""), id))
            break;
    marks_explain(failure, entry);
    bulletin_set_variables(entry, streak->newest, varying);
    red_describe(bulletin, streak, FLAG_CASE, id, entry);
}

/* Returns how many there are. */
static guint add_cases(const Bulletin *bulletin, const Runs *runs, const GPtrArray *ids,
                       cJSON *list) {
    const Session *session = bulletin->session;
    /* A case that has left the suite files can never turn green. */
    g_autoptr(Cases) cases = suite_load(session->engine, TRUE, NULL);
    gboolean listed = cases && cases_report(cases, session->config, NULL);
    g_autofree TrackFate *fates = tracks_fates(runs, session->config);
    g_autoptr(GPtrArray) peers = g_ptr_array_new();
    EACH (StoredRun, run, runs->list)
        g_ptr_array_add(peers, run->record);
    g_autoptr(GHashTable) varying = bulletin_varying(peers);
    guint count = 0;
    for (guint track = 0; track < runs->tracks; track++) {
        g_autofree Streak *streaks = g_new0(Streak, ids->len);
        EACH (StoredRun, run, runs->list)
            if (run->track == track && run->on_line && !fates[track])
                follow(streaks, run);
        for (guint i = 0; i < ids->len; i++)
            if (streaks[i].failing &&
                (!listed || g_hash_table_contains(cases->by_id, ids->pdata[i])) &&
                count++ < MOST_EXPLAINED)
                add_case(bulletin, &streaks[i], ids->pdata[i], varying, json_append_object(list));
    }
    return count;
}

static gboolean learn_commits(const Bulletin *bulletin, const Runs *runs, GError **error) {
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    EACH (StoredRun, run, runs->list)
        g_ptr_array_add(ids, (char *)run->commit->id);
    return commits_learn(bulletin->commits, ids, error);
}

gboolean red_cases_add(const Bulletin *bulletin, GError **error) {
    cJSON *document = bulletin->document, *list = cJSON_AddArrayToObject(document, "red_cases");
    g_autoptr(GPtrArray) ids = strings_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) marks = g_string_new(NULL);
    RunQuery query = chronicle_query(bulletin->session, bulletin->head);
    query.kind = "suite";
    query.digest = digest;
    query.user = &(Roll){ids, numbers, marks};
    g_autoptr(Runs) runs = NULL;
    if (bulletin->suites->len &&
        (!(runs = runs_read(&query, error)) || !learn_commits(bulletin, runs, error)))
        return FALSE;
    const StoredRun *newest = runs && runs->list->len ? runs->list->pdata[0] : NULL;
    cJSON_AddNumberToObject(document, "red_case_count",
                            newest ? add_cases(bulletin, runs, ids, list) : 0);
    cJSON_AddBoolToObject(document, "suites_count", newest != NULL);
    if (newest && !newest->commit->depth)
        json_set(document, "stale", cJSON_CreateFalse());
    else if (newest && !bulletin->timeline->commits->len)
        json_set(document, "stale", cJSON_CreateTrue());
    if (runs && runs->cut)
        json_set(document, "cut", cJSON_CreateTrue());
    return TRUE;
}
