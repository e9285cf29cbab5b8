#include "suite.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "case_check.h"
#include "engine/checkout.h"
#include "engine/plan.h"
#include "history.h"
#include "host/trace.h"
#include "summary.h"

enum { MOST_JOBS = 64 };

Cases *suite_load(const Engine *engine, gboolean from_checkout, GError **error) {
    const Workspace *workspace = engine->workspace;
    g_autofree char *folder = from_checkout ? g_strdup(workspace->repo_path)
                                            : workspace_relocate(workspace, workspace->repo_path);
    g_autoptr(GPtrArray) files = cases_find_files(engine->config, folder, error);
    if (!files || files->len || g_str_equal(folder, workspace->repo_path)) {
        Cases *cases = files ? cases_read(engine->config, files, error) : NULL;
        if (cases)
            EACH (Definition, definition, cases->definitions)
                definition->foreign = from_checkout && workspace->mode != TREE_USER;
        return cases;
    }
    host_say(engine->host, SAY_INFO,
             "This commit has no suite files, so those of your checkout are used");
    return suite_load(engine, TRUE, error);
}

static gboolean has_tag(const Case *item, const char *tag) {
    return strings_contain(item->definition->tags, tag);
}

static gboolean is_in_suite(const Case *item, const char *suite) {
    return g_str_equal(item->definition->suite, suite);
}

typedef struct {
    const char *what;
    GPtrArray *wanted; /* NULL or empty for any. */
    gboolean (*matches)(const Case *item, const char *word);
} Filter;

static gboolean passes(const Filter *filter, const Case *item) {
    if (!filter->wanted || !filter->wanted->len)
        return TRUE;
    EACH (char, word, filter->wanted)
        if (filter->matches(item, word))
            return TRUE;
    return FALSE;
}

/* The words that a filter could have been given. */
static GPtrArray *known_words(const Filter *filter, const Cases *cases) {
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Case, item, cases->cases)
        if (filter->matches == case_is_named)
            g_hash_table_add(known, item->id);
        else
            EACH (char, tag, item->definition->tags)
                g_hash_table_add(known, tag);
    return filter->matches == is_in_suite ? g_ptr_array_ref(cases->names) : string_map_keys(known);
}

/* A word that matches nothing is a typo, even where others match. */
static gboolean check_words(const Filter *filter, const Cases *cases, GError **error) {
    if (!filter->wanted)
        return TRUE;
    EACH (char, word, filter->wanted) {
        gboolean found = FALSE;
        EACH (Case, item, cases->cases)
            found = found || filter->matches(item, word);
        if (found)
            continue;
        g_autoptr(GPtrArray) known = known_words(filter, cases);
        g_autofree char *offer = text_offer(word, "there are", known);
        return fail(error, ERROR_USAGE, "there is no %s '%s'%s", filter->what, word, offer);
    }
    return TRUE;
}

static gboolean keep_failed(const Session *session, GPtrArray *selected, GError **error) {
    g_autoptr(GHashTable) histories =
        history_read(session->store, session->config, selected, 1, error);
    if (*error)
        return FALSE;
    g_autoptr(GPtrArray) all = g_ptr_array_copy(selected, NULL, NULL);
    g_ptr_array_set_size(selected, 0);
    EACH (Case, item, all)
        if (((const History *)g_hash_table_lookup(histories, item->id))->was_red)
            g_ptr_array_add(selected, item);
    return selected->len ||
           fail(error, ERROR_USAGE, "no case is selected: none failed in its last stored run");
}

GPtrArray *suite_select(const Session *session, const Cases *cases, const Task *task,
                        GError **error) {
    const Arguments *arguments = &session->cli->arguments;
    g_autoptr(GPtrArray) suites = g_ptr_array_new();
    if (*task->type)
        g_ptr_array_add(suites, (char *)task->type);
    if (session->suites)
        g_ptr_array_extend(suites, session->suites, NULL, NULL);
    const Filter filters[] = {{"suite", suites, is_in_suite},
                              {"case", arguments->values[FLAG_CASE], case_is_named},
                              {"tag", arguments->values[FLAG_TAG], has_tag}};
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
        if (!check_words(&filters[i], cases, error))
            return NULL;
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    EACH (Case, item, cases->cases)
        if (passes(&filters[0], item) && passes(&filters[1], item) && passes(&filters[2], item))
            g_ptr_array_add(selected, item);
    if (!selected->len)
        error_set(error, ERROR_USAGE, "no case is selected: none matches all of the filters");
    else if (!cli_flag(session->cli, FLAG_RERUN_FAILED) || session->cli->submitting ||
             keep_failed(session, selected, error))
        return g_steal_pointer(&selected);
    return NULL;
}

gboolean suite_precheck(Precheck *precheck, const Cases *cases, GPtrArray *selected,
                        gboolean keeps_plans, GError **error) {
    EACH (Case, item, selected) {
        guint before = precheck->plans->len;
        if (!case_check(precheck, item, error))
            return FALSE;
        if (!keeps_plans)
            g_ptr_array_set_size(precheck->plans, (gint)before);
        /* The table of variables is the command's, and these are the case's. */
        g_autoptr(GHashTable) variables = case_variables(item, "");
        g_autoptr(GPtrArray) names = string_map_keys(variables);
        EACH (char, name, names)
            g_hash_table_remove(precheck->used, name);
    }
    return cases_report(cases, precheck->engine->config, error);
}

static void add_selection(G_GNUC_UNUSED gpointer task, gpointer selected, gpointer all) {
    EACH (Case, item, (GPtrArray *)selected)
        g_hash_table_add(all, item);
}

static GPtrArray *required_but_left_out(const Suites *suites) {
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);
    g_hash_table_foreach(suites->selections, add_selection, selected);
    GPtrArray *ids = g_ptr_array_new();
    EACH (Case, item, suites->cases->cases)
        if (item->definition->critical && !g_hash_table_contains(selected, item))
            g_ptr_array_add(ids, item->id);
    return ids;
}

static cJSON *start_record(const Session *session, const Case *first, GError **error) {
    const Sources *sources = workspace_sources(session->engine->workspace, error);
    g_auto(Likeness) likeness = {0};
    if (!sources || !engine_likeness(session->engine, first->definition->body, &likeness, error))
        return NULL;
    cJSON *record = record_new("suite", session->config->name, "suite", sources->commit);
    json_set_text(record, "task", SUITE_TASK);
    cJSON_AddBoolToObject(record, "dirty", sources->dirty);
    likeness_to_json(&likeness, record);
    return record;
}

/* Each of these is tried, whatever became of the one before. */
static gboolean publish(const Session *session, const Judgement *judgement, Archive *archive,
                        cJSON *record, GError **error) {
    const char *id = session->cli->host->correlation_id;

    judgement_to_record(judgement, id, record);
    if (checkout_confirm(session->engine, record, error))
        store_append(session->store, record, error);
    judgement_to_document(judgement, id, record);
    archive_finish(archive, json_text(record, "verdict", ""), record, *error ? NULL : error);

    return !*error;
}

void suite_abandon(const Host *host, cJSON *record, const char *reason) {
    trace_stamp(host, record);
    json_set_text(record, "run_id", json_text(record, "id", ""));
    json_set_text(record, "verdict", "fail");
    json_set_text(record, "reason", reason);
    cJSON_AddArrayToObject(record, "cases");
}

gboolean suite_run(const Session *session, Suites *suites, const Task *task, cJSON *documents,
                   GError **error) {
    GPtrArray *selected = g_hash_table_lookup(suites->selections, task);
    const Cli *cli = session->cli;
    const Policy *policy = &session->config->policy;
    g_autoptr(GError) unread = NULL;
    g_autoptr(GHashTable) histories = history_read(session->store, session->config, selected,
                                                   MAX(policy->flake_window - 1, 1), &unread);
    /* Earlier runs give the classes, and never the verdict. */
    if (unread)
        host_say(cli->host, SAY_WARNING, "the cases are classed without their earlier runs: %s",
                 unread->message);
    g_autoptr(cJSON) started = start_record(session, selected->pdata[0], error);
    if (!started)
        return FALSE;
    g_autoptr(Archive) archive = archive_new(session, started);
    g_autoptr(GPtrArray) logs = strings_new();
    double start = host_clock();
    g_autoptr(GArray) outcomes = executor_run(
        session, selected, (guint)MIN(flag_number(&cli->arguments, FLAG_JOBS, 1), MOST_JOBS),
        archive, logs, error);
    cJSON *record = g_steal_pointer(&started);
    cJSON_AddItemToArray(documents, record);
    if (!outcomes) {
        suite_abandon(session->cli->host, record, "the run did not finish");
        archive_finish(archive, "fail", record, NULL);
        return FALSE;
    }
    g_autoptr(GPtrArray) left_out = required_but_left_out(suites);
    cJSON_AddNumberToObject(record, "seconds", host_clock() - start);
    json_set(record, "logs", json_from_strings(logs));
    json_set(record, "required_left_out", json_from_strings(left_out));
    g_auto(Judgement) judgement = {0};
    judgement_init(&judgement, outcomes, histories, policy);
    gboolean published = publish(session, &judgement, archive, record, error);
    if (cli_flag(cli, FLAG_JUNIT))
        junit_add(&suites->junit, &judgement, record);
    summary_print(cli->screen, &judgement, left_out, record);
    return published && (judgement.passed || fail(error, ERROR_FAILED, "the verdict is fail"));
}
