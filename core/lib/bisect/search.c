#include "bisect/search.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "bisect/hints.h"
#include "bisect/round.h"
#include "bisect/stored.h"
#include "bisect/vetting.h"
#include "engine/checkout.h"

#include <math.h>

/* How many runs in a row may give no answer before a commit is skipped. One that has answered
 * before, or is an end, gets more. A timeout is too dear to repeat for any other. */
enum { BLANKS_OF_A_STRANGER = 2, BLANKS_OF_A_KNOWN = 4 };
static const double CHEAPEST_BUILD = 0.1, DEAREST_BUILD = 1000;

typedef struct {
    guint8 blanks;
    gboolean answered, skipped;
} Seen;

typedef struct {
    forge_search face;
    forge_turn turn;
    const Inquiry *inquiry;
    const Graph *graph;
    Instance *strategy;
    Finding *finding;
    Hints *hints;      /* NULL until the strategy asks. */
    GPtrArray *stored; /* Likewise. */
    Seen *seen;
    guint width;
    guint reported; /* How many of the prober's probes have been dealt with. */

    GArray *requests;
    char *progress;
    const char *fault; /* How the strategy broke its contract, or NULL. */
} Search;

static Search *search_of(forge_turn *turn) {
    return (Search *)((char *)turn - offsetof(Search, turn));
}

static GPtrArray *shared_paths(const Search *search) {
    const Workspace *workspace = search->inquiry->prober->engine->workspace;
    GPtrArray *patterns = strings_new();
    EACH (char, written, search->inquiry->settings->paths) {
        g_autofree char *pattern = g_canonicalize_filename(written, workspace->repo_path);
        const char *inside = path_below(workspace->top, pattern);
        if (inside && *inside)
            g_ptr_array_add(patterns, g_strdup(inside + 1));
    }
    return patterns;
}

static forge_hint give_hint(const forge_search *face, size_t commit, size_t series) {
    Search *search = (Search *)face;
    if (!search->hints) {
        Engine *engine = search->inquiry->prober->engine;
        g_autoptr(GPtrArray) shared = shared_paths(search);
        search->hints =
            hints_new(search->graph, search->inquiry->symptom->series, engine_op(engine), shared);
        hints_read(search->hints, engine->host, engine->workspace->top);
    }
    return commit < face->commit_count ? hints_get(search->hints, commit, series) : FORGE_HINT_NONE;
}

static const forge_observation *give_stored(const forge_search *face, size_t index) {
    Search *search = (Search *)face;
    const Inquiry *inquiry = search->inquiry;
    if (!search->stored)
        search->stored = stored_observations(inquiry->prober->engine, inquiry->store,
                                             inquiry->likeness, search->graph, inquiry->symptom);
    return index < search->stored->len ? search->stored->pdata[index] : NULL;
}

static gboolean is_commit(Search *search, size_t commit) {
    if (commit >= search->face.commit_count)
        search->fault = "named a commit that is not in the graph";
    return !search->fault;
}

static void take_probe(forge_turn *turn, size_t commit, size_t runs) {
    Search *search = search_of(turn);
    if (is_commit(search, commit) && runs && !search->seen[commit].skipped)
        g_array_append_vals(search->requests,
                            &(Request){graph_id(search->graph, commit), runs,
                                       .detail = commit ? NULL : "the good end"},
                            1);
}

static void take_progress(forge_turn *turn, size_t suspects, double builds, double tests) {
    Search *search = search_of(turn);
    const Prober *prober = search->inquiry->prober;
    double seconds = builds * prober_build_seconds(prober) + tests * prober_test_seconds(prober);
    g_autofree char *left = text_from_seconds(isfinite(seconds) ? seconds : 0);
    text_replace(&search->progress, g_strdup_printf("%zu suspect%s, about %s left", suspects,
                                                    suspects == 1 ? "" : "s", left));
}

static void take_culprit(forge_turn *turn, const forge_culprit *given) {
    Search *search = search_of(turn);
    forge_culprit culprit;
    plugin_copy_struct(&culprit, sizeof culprit, given);
    if (!is_commit(search, culprit.commit))
        return;
    if (culprit.series >= search->face.series_count ||
        culprit.commit < search->face.first_suspect || !search->seen[culprit.commit].answered)
        search->fault = "blamed a commit that is no suspect or was never tested";
    else
        finding_add_culprit(search->finding, graph_id(search->graph, culprit.commit),
                            search->inquiry->symptom, &culprit);
}

static void take_candidate(forge_turn *turn, size_t commit) {
    Search *search = search_of(turn);
    if (is_commit(search, commit))
        g_ptr_array_add(search->finding->candidates, g_strdup(graph_id(search->graph, commit)));
}

static void take_conclusion(forge_turn *turn, forge_outcome outcome, const char *reason) {
    Search *search = search_of(turn);
    if (outcome == FORGE_FOUND && !search->finding->culprits->len && !search->fault)
        search->fault = "concluded 'found' without a culprit";
    finding_conclude(search->finding, outcome, "%s", reason ? reason : "");
}

void search_blame_end(Finding *finding, const Prober *prober, const Probe *probe,
                      gboolean is_bad_end) {
    gboolean unbuilt = probe->status == PROBE_UNTESTABLE && !probe->runs;
    g_autofree char *advice = unbuilt ? checkout_advice(prober->engine) : NULL;
    finding_conclude(
        finding, FORGE_UNDECIDED, "The %s end %.12s %s: %s%s%s%s", is_bad_end ? "bad" : "good",
        probe->commit, unbuilt ? "does not build" : "cannot be tested",
        probe->failure ? probe->failure
                       : "it has no result of the same name and unit as the bad end's",
        advice ? "\n" : "", advice ? advice : "",
        unbuilt && is_bad_end ? "\nTo find the commit that broke the build, use --type build."
                              : "");
}

/* Tells the strategy of a probe, unless another run should decide what it means. */
static gboolean report(Search *search, const Probe *probe, size_t commit, GError **error) {
    Symptom *symptom = search->inquiry->symptom;
    Seen *seen = &search->seen[commit];
    gboolean is_bad_end = commit == search->face.commit_count - 1,
             is_end = is_bad_end || commit == 0;
    if (is_bad_end && probe->status < PROBE_UNTESTABLE)
        symptom->is_bad[probe->status] = TRUE;
    g_autofree double *values = g_new(double, symptom->series->len);
    Reading reading = symptom_read(symptom, probe, values);
    seen->blanks = reading == READING_BLANK ? seen->blanks + 1 : 0;
    guint patience = is_end || seen->answered           ? BLANKS_OF_A_KNOWN
                     : probe->status == PROBE_TIMED_OUT ? 1
                                                        : BLANKS_OF_A_STRANGER;
    if (reading == READING_BLANK && seen->blanks < patience)
        return TRUE;
    if (reading != READING_VALUES && is_end) {
        search_blame_end(search->finding, search->inquiry->prober, probe, is_bad_end);
        return TRUE;
    }
    seen->answered |= reading == READING_VALUES;
    seen->skipped = reading != READING_VALUES;

    forge_observation observation = {.size = sizeof observation,
                                     .commit = commit,
                                     .values = seen->skipped ? NULL : values,
                                     .visit = probe->visit,
                                     .device = prober_device(search->inquiry->prober, probe)};
    return INSTANCE_CALL(search->strategy, error, strategy.observe, &observation);
}

static gboolean is_spent(const Search *search) {
    guint budget = search->inquiry->settings->max_tests;
    return budget && search->inquiry->prober->runs >= budget;
}

/* Reports the probes that are new. Those that are not of this graph are another search's. */
static gboolean catch_up(Search *search, gboolean aloud, GError **error) {
    const Prober *prober = search->inquiry->prober;
    for (size_t commit = 0; search->reported < prober->probes->len && !search->finding->outcome;) {
        const Probe *probe = prober->probes->pdata[search->reported++];
        if (!graph_find(search->graph, probe->commit, &commit) || search->seen[commit].skipped)
            continue;
        if (!report(search, probe, commit, error))
            return FALSE;
        const char *cause = probe->failure ? probe->failure : "it gave no number";
        if (aloud && search->seen[commit].skipped)
            host_say(prober->engine->host, SAY_INFO, "  Skipped %.12s: %.*s", probe->commit,
                     (int)strcspn(cause, "\n"), cause);
    }
    return TRUE;
}

static gboolean serve(Search *search, GError **error) {
    Prober *prober = search->inquiry->prober;
    guint budget = search->inquiry->settings->max_tests, repeat = prober->test.repeat;
    size_t left = budget ? (budget - prober->runs + repeat - 1) / repeat : G_MAXSIZE;
    for (guint i = 0; i < search->requests->len; i++) {
        Request *request = &g_array_index(search->requests, Request, i);
        request->detail = request->detail ? request->detail : search->progress;
        request->runs = MIN(request->runs, left);
        left -= request->runs;
        if (!left)
            g_array_set_size(search->requests, i + 1);
    }
    return round_play(prober, search->width, search->requests, error) &&
           catch_up(search, TRUE, error);
}

static double build_cost(const Search *search) {
    const Prober *prober = search->inquiry->prober;
    double configured = search->inquiry->settings->build_cost / prober->test.repeat;
    double measured = prober_build_seconds(prober) / MAX(prober_test_seconds(prober), 1e-6);
    return isnan(configured) ? CLAMP(measured, CHEAPEST_BUILD, DEAREST_BUILD) : configured;
}

static gboolean take_turn(Search *search, GError **error) {
    const Prober *prober = search->inquiry->prober;
    g_autofree size_t *built = g_new(size_t, search->width);
    size_t built_count = 0;
    for (guint i = 0; i < search->width; i++) {
        const char *at = prober_seat(prober, i)->at;
        built_count += at && graph_find(search->graph, at, built + built_count) ? 1 : 0;
    }
    search->turn = (forge_turn){sizeof(forge_turn), search->width,  built,         built_count,
                                build_cost(search), take_probe,     take_progress, take_culprit,
                                take_candidate,     take_conclusion};
    g_array_set_size(search->requests, 0);
    if (!INSTANCE_CALL(search->strategy, error, strategy.next, &search->turn))
        return FALSE;
    if (!search->fault && !search->finding->outcome && !search->requests->len)
        search->fault = "neither asked for a probe that can be made nor concluded";
    if (search->fault)
        return fail(error, ERROR_BROKEN, "the strategy %s %s", search->strategy->plugin->path,
                    search->fault);
    if (!search->finding->outcome && is_spent(search))
        finding_conclude(search->finding, FORGE_UNDECIDED, "The budget of %u test runs is spent.",
                         search->inquiry->settings->max_tests);
    return (search->finding->outcome || serve(search, error)) &&
           host_proceed(prober->engine->host, error);
}

static gboolean run(Search *search, GError **error) {
    /* With a seat for every commit none would ever change cards, and a card's offset would pass for
     * a step. */
    search->width =
        search->face.commit_count > 2 * search->inquiry->jobs ? search->inquiry->jobs : 1;
    if (!prober_widen(search->inquiry->prober, search->width, error) ||
        !INSTANCE_CALL(search->strategy, error, strategy.start, &search->face) ||
        !catch_up(search, FALSE, error))
        return FALSE;
    while (!search->finding->outcome)
        if (!take_turn(search, error) ||
            !vetting_run(search->inquiry->prober, search->width, graph_id(search->graph, 0),
                         search->finding->outcome != 0, error) ||
            !catch_up(search, TRUE, error))
            return FALSE;
    return TRUE;
}

/* The budget, in observations, less what an earlier search spent on commits that are not here. */
static size_t observation_budget(const Inquiry *inquiry, const Graph *graph) {
    guint left = inquiry->settings->max_tests;
    size_t commit = 0;
    EACH (Probe, probe, inquiry->prober->probes)
        left -= graph_find(graph, probe->commit, &commit) ? 0 : MIN(left, probe->runs);
    return inquiry->settings->max_tests ? MAX(left / inquiry->prober->test.repeat, 1) : 0;
}

Finding *search_graph(const Inquiry *inquiry, const Graph *graph, GError **error) {
    Host *host = inquiry->prober->engine->host;
    const BisectConfig *settings = inquiry->settings;
    const Symptom *symptom = inquiry->symptom;
    const Plugin *plugin = plugin_find(host, KIND_BISECT, settings->strategy.name, error);
    if (!plugin)
        return NULL;
    g_autoptr(Finding) finding = finding_new();
    g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(Request));
    g_autofree Seen *seen = g_new0(Seen, graph->commits->len);
    Search search = {.face = {.size = sizeof(forge_search),
                              .commits = (const forge_commit *const *)graph->commits->pdata,
                              .commit_count = graph->commits->len,
                              .first_suspect = graph->first_suspect,
                              .series = strings_view(symptom->series),
                              .series_count = symptom->series->len,
                              .better = &g_array_index(symptom->better, forge_direction, 0),
                              .pass_fail = symptom->pass_fail,
                              .exact = !inquiry->prober->test.task,
                              .regression = settings->regression / 100,
                              .threshold = symptom->pass_fail ? NAN : settings->threshold,
                              .confidence = settings->confidence,
                              .max_tests = observation_budget(inquiry, graph),
                              .hint = give_hint,
                              .stored = give_stored},
                     .inquiry = inquiry,
                     .graph = graph,
                     .strategy = instance_new(host, plugin, settings->strategy.options),
                     .finding = finding,
                     .seen = seen,
                     .requests = requests};
    gboolean ran = run(&search, error);
    instance_free(search.strategy);
    g_clear_pointer(&search.hints, hints_free);
    g_clear_pointer(&search.stored, g_ptr_array_unref);
    g_free(search.progress);
    return ran ? g_steal_pointer(&finding) : NULL;
}
