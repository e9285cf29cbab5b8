#include "bisect/bisect.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "bisect/round.h"
#include "bisect/search.h"

void bisect_result_clear(BisectResult *result) {
    g_clear_pointer(&result->finding, finding_free);
    g_clear_pointer(&result->prober, prober_free);
    symptom_clear(&result->symptom);
    cJSON_Delete(result->record);
}

/* Identifies all that a probe's answer depends on, so that only the same search resumes. */
static char *journal_key(Engine *engine, const BisectRequest *request, const Likeness *likeness,
                         GError **error) {
    const Workspace *workspace = engine->workspace;
    g_autoptr(Sources) checkout =
        sources_read(workspace_git(workspace), workspace->state_dir, error);
    if (!checkout)
        return NULL;
    if (checkout->dirty)
        host_say(engine->host, SAY_INFO,
                 "Your uncommitted changes to tracked files are no part of the search");
    g_autoptr(cJSON) config = cJSON_Duplicate(engine->config->root, TRUE);
    cJSON_DeleteItemFromObjectCaseSensitive(config, "bisect");
    g_autofree char *text = json_print(config, FALSE);
    g_autofree char *how = g_strdup_printf("%d %d %u %d", workspace->mode, request->build != NULL,
                                           request->test.repeat, request->test.repeat_aggregate);
    char *key = text_digest(text, how, request->definition, request->good, request->bad,
                            likeness->type, likeness->machine, checkout->untracked, NULL);

    g_autoptr(GPtrArray) names = string_map_keys(engine->given);
    EACH (char, name, names)
        text_replace(&key, text_digest(key, name, g_hash_table_lookup(engine->given, name), NULL));
    return key;
}

static Finding *search_range(const Inquiry *inquiry, const char *good, const char *bad, Range range,
                             GError **error) {
    Engine *engine = inquiry->prober->engine;
    g_autoptr(Graph) graph = graph_read(workspace_git(engine->workspace), good, bad, range, error);
    g_autoptr(Finding) finding = graph ? search_graph(inquiry, graph, error) : NULL;
    if (!finding || finding->outcome != FORGE_OLDER_FAULT || range == RANGE_DESCENDANTS)
        return g_steal_pointer(&finding);
    host_say(engine->host, SAY_INFO,
             "A merged branch forks from a commit that was bad before %.12s; searching only its "
             "descendants",
             good);
    return search_range(inquiry, good, bad, RANGE_DESCENDANTS, error);
}

/* When good is not an ancestor of bad, the difference may have been made on good's side. */
static Finding *search_from_base(const Inquiry *inquiry, const BisectRequest *request, Range range,
                                 GError **error) {
    host_say(inquiry->prober->engine->host, SAY_INFO,
             "%.12s is not an ancestor of %.12s, so their merge base %.12s is checked too",
             request->good, request->bad, request->base);
    g_autoptr(Finding) ends = search_range(inquiry, request->good, request->bad, RANGE_ENDS, error);
    if (!ends || ends->outcome != FORGE_FOUND) {
        if (ends) {
            g_ptr_array_set_size(ends->culprits, 0);
            g_ptr_array_set_size(ends->candidates, 0);
        }
        return g_steal_pointer(&ends);
    }
    Finding *finding = search_range(inquiry, request->base, request->bad, range, error);
    if (finding &&
        (finding->outcome == FORGE_NO_REGRESSION || finding->outcome == FORGE_GOOD_IS_BAD))
        finding_conclude(finding, FORGE_GOOD_IS_BAD,
                         "The merge base %.12s is already bad: no commit of the bad side is to "
                         "blame, and the good side has a fix that it lacks.",
                         request->base);
    return finding;
}

static void add_good_log(Finding *finding, const BisectRequest *request, const Prober *prober) {
    const Probe *last = NULL;
    EACH (Probe, probe, prober->probes)
        if (g_str_equal(probe->commit, request->good) || g_str_equal(probe->commit, request->base))
            last = probe->failure || !last || !last->failure ? probe : last;
    if (last)
        finding_conclude(finding, finding->outcome, "%s\nAt %.12s: %s%s",
                         finding->reason ? finding->reason : "The good end is bad too.",
                         last->commit, last->failure ? "" : "see the log ",
                         last->failure ? last->failure : last->log);
}

static Finding *search_ends(const Inquiry *inquiry, const BisectRequest *request, GError **error) {
    Range range = request->first_parent ? RANGE_FIRST_PARENT : RANGE_ALL;
    return g_str_equal(request->base, request->good)
               ? search_range(inquiry, request->good, request->bad, range, error)
               : search_from_base(inquiry, request, range, error);
}

/* An operator that has gone may have broken, so nothing is ruled out. */
static void add_missing(Finding *finding, const Inquiry *inquiry) {
    g_autoptr(GPtrArray) missing = symptom_missing(inquiry->symptom, inquiry->prober);
    g_autofree char *list = text_list(missing, 10);
    if (missing->len)
        finding_conclude(
            finding, finding->outcome == FORGE_NO_REGRESSION ? FORGE_UNDECIDED : finding->outcome,
            "%s%sThe bad end gives no result for: %s. With --op, forge finds where one was lost.",
            finding->reason ? finding->reason : "", finding->reason ? "\n" : "", list);
}

static Finding *investigate(const Inquiry *inquiry, const BisectRequest *request, GError **error) {
    Prober *prober = inquiry->prober;
    Host *host = prober->engine->host;
    if (prober->resumed)
        host_say(host, SAY_INFO,
                 "Resuming after %u builds and %u test runs; --restart forgets them",
                 prober->builds, prober->runs);
    else
        round_announce(prober, 1, request->bad, "the bad end");
    if (!symptom_find(inquiry->symptom, prober, request->bad, error))
        return NULL;
    if (!inquiry->symptom->series) {
        Finding *finding = finding_new();
        search_blame_end(finding, prober, prober->probes->pdata[prober->probes->len - 1], TRUE);
        return finding;
    }
    const Probe *first = prober->probes->pdata[0];
    if (inquiry->symptom->pass_fail && first->failure)
        host_say(host, SAY_INFO, "  The symptom: %.*s", (int)strcspn(first->failure, "\n"),
                 first->failure);
    Finding *finding = search_ends(inquiry, request, error);
    /* A flaky crash that has its culprit is an answer; anything less may hide a slowdown. */
    while (finding && !(inquiry->symptom->pass_fail && finding->outcome == FORGE_FOUND) &&
           symptom_revise(inquiry->symptom, prober, request->bad)) {
        host_say(
            host, SAY_INFO,
            "Later runs of the bad end gave results that its first lacked; searching with those");
        finding_free(finding);
        finding = search_ends(inquiry, request, error);
    }
    if (finding)
        add_missing(finding, inquiry);
    if (finding && finding->outcome == FORGE_GOOD_IS_BAD)
        add_good_log(finding, request, prober);
    return finding;
}

static cJSON *make_record(const BisectRequest *request, const Likeness *likeness,
                          const BisectResult *result) {
    const Prober *prober = result->prober;
    cJSON *record = record_new("bisect", likeness->repo, likeness->type, request->bad);
    json_set_text(record, "good", request->good);
    json_set_text(record, "bad", request->bad);
    json_set_text(record, "op", engine_op(prober->engine));
    json_set_text(record, "case", request->case_id);
    json_set_text(record, "strategy", request->settings.strategy.name);
    likeness_to_json(likeness, record);
    cJSON_AddBoolToObject(record, "success", result->finding->outcome == FORGE_FOUND);
    finding_to_json(result->finding, record);
    cJSON_AddNumberToObject(record, "builds", prober->builds);
    cJSON_AddNumberToObject(record, "tests", prober->runs);
    cJSON_AddNumberToObject(record, "resumed_probes", prober->resumed);
    cJSON *probes = cJSON_AddArrayToObject(record, "probes");
    EACH (Probe, probe, prober->probes)
        cJSON_AddItemToArray(probes, probe_to_json(probe));
    return record;
}

gboolean bisect_run(Engine *engine, Store *store, const BisectRequest *request,
                    BisectResult *result, GError **error) {
    g_auto(Likeness) likeness = {0};
    if (!engine_likeness(engine, request->test.task ? request->test.task : request->build,
                         &likeness, error))
        return FALSE;
    g_autofree char *key = journal_key(engine, request, &likeness, error);
    if (!key || !(result->prober = prober_open(engine, request->build, &request->test, key,
                                               request->restart, error)))
        return FALSE;
    Inquiry inquiry = {&request->settings, result->prober, &result->symptom,
                       request->jobs,      store,          &likeness};
    result->finding = investigate(&inquiry, request, error);
    if (!result->finding ||
        !finding_describe(result->finding, workspace_git(engine->workspace), error))
        return FALSE;
    result->record = make_record(request, &likeness, result);
    if (!store_append(store, result->record, error))
        return FALSE;
    prober_forget(result->prober);
    return TRUE;
}
