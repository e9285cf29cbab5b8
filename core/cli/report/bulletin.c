#include "bulletin.h"

#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "culprit.h"
#include "red.h"
#include "render.h"
#include "trends/chronicle.h"

#include <string.h>

enum { MOST_BISECTS = 30, MOST_SUITE_RUNS = 60, LONGEST_CAUSE = 400 };

void bulletin_set_commit(const Bulletin *bulletin, cJSON *object, const char *key, const char *id) {
    json_set(object, key, commits_refer(bulletin->commits, id));
}

/* A step may print its environment, and a report leaves the machine. */
void bulletin_set_cause(cJSON *object, const char *key, const char *failure) {
    if (!failure)
        return;
    g_autofree char *line = g_strndup(failure, strcspn(failure, "\n"));
    g_autofree char *masked = mask_text(line);
    g_autoptr(GString) cause = g_string_new(masked);
    const char *quote = strstr(cause->str, "the command printed '");
    if (quote)
        g_string_append(g_string_truncate(cause, (gsize)(quote - cause->str)),
                        "the command's output matches failure_pattern");
    if (g_str_has_suffix(cause->str, ":"))
        g_string_truncate(cause, cause->len - 1);
    if (cause->len > LONGEST_CAUSE) {
        const char *cut = g_utf8_prev_char(cause->str + LONGEST_CAUSE);
        g_string_append(g_string_truncate(cause, (gsize)(cut - cause->str)), "…");
    }
    json_set_text(object, key, cause->str);
}

void bulletin_set_archive(cJSON *object, const char *folder) {
    json_set_text(object, "archive", folder);
    if (folder && !file_exists(folder))
        cJSON_AddTrueToObject(object, "archive_absent");
}

GHashTable *bulletin_varying(GPtrArray *runs) {
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *first = runs->len ? json_get(runs->pdata[0], "variables") : NULL, *variable = NULL;
    EACH (cJSON, run, runs) {
        const cJSON *sides[] = {first, json_get(run, "variables")};
        for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
            cJSON_ArrayForEach (variable, sides[i])
                if (variable->string && g_strcmp0(json_text(sides[!i], variable->string, NULL),
                                                  variable->valuestring) != 0)
                    g_hash_table_add(names, variable->string);
    }
    return names;
}

void bulletin_set_variables(cJSON *object, const cJSON *run, GHashTable *names) {
    g_autoptr(GPtrArray) texts = strings_new();
    const cJSON *variable = NULL;
    cJSON_ArrayForEach (variable, json_get(run, "variables"))
        if (variable->string && variable->valuestring &&
            g_hash_table_contains(names, variable->string))
            g_ptr_array_add(texts, g_strconcat(variable->string, "=", variable->valuestring, NULL));
    json_set(object, "variables", json_from_strings(texts));
}

typedef struct {
    GPtrArray *records;
    guint most;
    const char *op; /* May be NULL. */
} Reader;

static gboolean names_op(const cJSON *bisect, const char *op) {
    const cJSON *item = NULL, *result = NULL;
    cJSON_ArrayForEach (item, json_get(bisect, "probes"))
        cJSON_ArrayForEach (result, json_get(item, "results"))
            if (result->string && runs_select(op, bisect, result->string))
                return TRUE;
    return json_get(bisect, "op") && runs_select(op, bisect, json_text(bisect, "op", ""));
}

static gboolean keep(const cJSON *record, void *user) {
    Reader *reader = user;
    if (!reader->op || names_op(record, reader->op))
        g_ptr_array_add(reader->records, cJSON_Duplicate(record, TRUE));
    return reader->records->len < reader->most;
}

static gboolean read_recent(const Session *session, const char *kind, const char *type,
                            Reader reader, GError **error) {
    double limit = flag_number(&session->cli->arguments, FLAG_LIMIT, 0);
    reader.most = limit >= 1 && limit < reader.most ? (guint)limit : reader.most;
    forge_query query = {sizeof query, session->config->name, kind, type, NULL};
    return store_visit(session->store, &query, NULL, keep, &reader, error);
}

/* A suite has neither a type nor operators, so either filter leaves the suites out. */
static gboolean read_records(const Bulletin *bulletin, GError **error) {
    const Session *session = bulletin->session;
    const char *type = cli_flag(session->cli, FLAG_TYPE), *op = cli_flag(session->cli, FLAG_OP);
    const Task *test = type ? config_test(session->config, type, NULL) : NULL;
    json_set_text(bulletin->document, "type", test ? test->type : type);
    json_set_text(bulletin->document, "op", op);
    return read_recent(session, "bisect", test ? test->type : type,
                       (Reader){bulletin->bisects, MOST_BISECTS, op}, error) &&
           (type || op ||
            read_recent(session, "suite", NULL, (Reader){bulletin->suites, MOST_SUITE_RUNS, NULL},
                        error));
}

static gboolean learn_commits(const Bulletin *bulletin, GError **error) {
    static const char *const lists[] = {"probes", "culprits", "candidates"};
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_ptr_array_add(ids, bulletin->head ? bulletin->head : "");
    EACH (cJSON, run, bulletin->suites)
        g_ptr_array_add(ids, (char *)json_text(run, "commit", ""));
    const cJSON *item = NULL;
    EACH (cJSON, bisect, bulletin->bisects) {
        g_ptr_array_add(ids, (char *)json_text(bisect, "good", ""));
        g_ptr_array_add(ids, (char *)json_text(bisect, "bad", ""));
        for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
            cJSON_ArrayForEach (item, json_get(bisect, lists[i]))
                g_ptr_array_add(ids, item->valuestring ? item->valuestring
                                                       : (char *)json_text(item, "commit", ""));
    }
    return commits_learn(bulletin->commits, ids, error);
}

static void add_heading(const Bulletin *bulletin) {
    const Session *session = bulletin->session;
    cJSON *document = bulletin->document;
    g_autofree char *now = text_timestamp();
    json_set_text(document, "repo", session->config->name);
    json_set_text(document, "description", session->config->description);
    json_set_text(document, "version", FORGE_VERSION);
    json_set_text(document, "written", now);
    bulletin_set_commit(bulletin, document, "head", bulletin->head);
    cJSON_AddNumberToObject(document, "threshold", session_regression(session));
    cJSON_AddNumberToObject(document, "runs", bulletin->timeline->records->len);
    cJSON_AddNumberToObject(document, "dirty", bulletin->timeline->runs->dirty);
    cJSON_AddNumberToObject(document, "astray", bulletin->timeline->runs->astray);
    cJSON_AddBoolToObject(document, "cut", bulletin->timeline->runs->cut);
    /* There are runs to judge by, but none of the head. */
    const GPtrArray *commits = bulletin->timeline->commits;
    cJSON_AddBoolToObject(document, "stale",
                          commits->len && ((Landmark *)commits->pdata[commits->len - 1])->depth);
    json_set_text(document, "shallow", bulletin->timeline->runs->shallow ? SHALLOW_ADVICE : NULL);
}

/* A name that is cut or in another encoding must not spoil the page. */
static void make_valid(cJSON *node) {
    if (cJSON_IsString(node))
        text_replace(&node->valuestring, g_utf8_make_valid(node->valuestring, -1));
    for (cJSON *child = node->child; child; child = child->next)
        make_valid(child);
}

static gboolean fill(const Bulletin *bulletin, GError **error) {
    if (!read_records(bulletin, error) || !learn_commits(bulletin, error))
        return FALSE;
    add_heading(bulletin);
    trends_add(bulletin);
    red_add_tests(bulletin);
    if (!bisects_add(bulletin, error) || !suites_add(bulletin, error) ||
        !red_cases_add(bulletin, error))
        return FALSE;
    culprit_add_findings(bulletin);
    g_autofree char *headline = render_headline(bulletin->document);
    json_set_text(bulletin->document, "headline", headline);
    return TRUE;
}

cJSON *bulletin_read(Session *session, GError **error) {
    g_autoptr(Timeline) timeline = chronicle_read(session, error);
    if (!timeline)
        return NULL;
    Git git = workspace_git(session->engine->workspace);
    const char *revision = cli_operand(session->cli, 1);
    g_autofree char *head = git_resolve(git, revision ? revision : "HEAD", NULL);
    g_autoptr(cJSON) document = cJSON_CreateObject();
    g_autoptr(GPtrArray) bisects = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    g_autoptr(GPtrArray) suites = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    Commits *commits = commits_new(git, timeline, cJSON_AddArrayToObject(document, "commits"));
    gboolean filled =
        fill(&(Bulletin){session, timeline, commits, head, bisects, suites, document}, error);
    commits_free(commits);
    /* Done last and to every text, so that no part can forget it. */
    mask_json(document);
    make_valid(document);
    return filled ? g_steal_pointer(&document) : NULL;
}
