#include "host.h"

#include "base/student.h"

#include <stdio.h>
#include <time.h>

enum { UNTRIED, TRIED, REFUSED };

typedef struct request {
    size_t commit, runs;
} request;

typedef struct worker {
    size_t commit, visit;
    double card, offset; /* What its card adds to every value, and what its visit adds. */
    gboolean busy;
} worker;

typedef struct host {
    forge_turn turn; /* First, so that its callbacks can find the rest. */
    forge_context ctx;
    const forge_plugin *plugin;
    world *place;
    host_options options;
    report result;
    GArray *journal;
    guint8 *tried;
    worker workers[MAX_WIDTH];
    request requests[MAX_WIDTH];
    size_t request_count;
} host;

static const void *give_service(G_GNUC_UNUSED forge_context *ctx, const char *name,
                                G_GNUC_UNUSED uint32_t version) {
    static const forge_stats_service stats = {sizeof stats, student_cdf, student_quantile};
    return g_str_equal(name, "stats") ? &stats : NULL;
}

static forge_status on_fail(G_GNUC_UNUSED forge_context *ctx, forge_status status,
                            const char *format, ...) {
    g_printerr("the strategy failed: %s\n", format);
    return status;
}

static void on_note(G_GNUC_UNUSED forge_context *ctx, const char *format, ...) {
    g_debug("%s", format);
}

static void on_probe(forge_turn *turn, size_t commit, size_t runs) {
    host *self = (host *)turn;
    g_assert_cmpuint(self->request_count, <, turn->width);
    g_assert_cmpuint(commit, <, self->place->search.commit_count);
    g_assert_cmpuint(runs, >, 0);
    g_assert_cmpuint(self->tried[commit], !=, REFUSED);
    self->requests[self->request_count++] = (request){commit, runs};
}

static void on_progress(forge_turn *turn, size_t suspects, double builds, double tests) {
    g_assert_cmpuint(suspects, <, ((host *)turn)->place->search.commit_count);
    g_assert_true(builds >= 0 && tests >= 0);
}

static void on_culprit(forge_turn *turn, const forge_culprit *culprit) {
    host *self = (host *)turn;
    const forge_commit *commit = self->place->search.commits[culprit->commit];
    g_assert_true(self->tried[culprit->commit]);
    for (size_t p = 0; p < commit->parent_count; p++)
        g_assert_true(self->tried[commit->parents[p]]);
    g_array_append_vals(self->result.culprits, culprit, 1);
}

static void on_candidate(forge_turn *turn, size_t commit) {
    g_array_append_val(((host *)turn)->result.candidates, commit);
}

static void on_conclude(forge_turn *turn, forge_outcome outcome, const char *reason) {
    host *self = (host *)turn;
    self->result.outcome = outcome;
    if (self->options.trace)
        printf("outcome %d: %s\n", outcome, reason ? reason : "");
}

static void tell(host *self, const forge_observation *observation) {
    forge_status status = self->plugin->strategy->observe(&self->ctx, observation);
    g_assert_cmpint(status, ==, FORGE_OK);
}

static void start_strategy(host *self) {
    if (self->ctx.state)
        self->plugin->close(&self->ctx);
    self->ctx = (forge_context){
        .size = sizeof self->ctx, .service = give_service, .fail = on_fail, .note = on_note};
    forge_status status = self->plugin->strategy->start(&self->ctx, &self->place->search);
    g_assert_cmpint(status, ==, FORGE_OK);
    for (size_t i = 0; i < self->journal->len; i++)
        tell(self, &g_array_index(self->journal, forge_observation, i));
}

/* Returns the time that it takes. */
static double carry_out(host *self, worker *hand, request job) {
    world *place = self->place;
    size_t card = (size_t)(hand - self->workers);
    double time = 0;
    hand->busy = TRUE;
    if (hand->commit != job.commit) {
        hand->commit = job.commit;
        hand->visit = ++self->result.builds;
        hand->offset = hand->card + place->plot->visit_noise * world_normal(place);
        time += place->plot->build_cost;
        for (int i = 0; place->plot->timed_bursts && i < (int)time; i++)
            world_tick(place, card);
    }
    self->tried[job.commit] = TRIED;
    for (size_t i = 0; i < job.runs; i++) {
        forge_observation entry = {sizeof entry, job.commit,
                                   world_measure(place, job.commit, card, hand->offset),
                                   hand->visit, card};
        g_array_append_val(self->journal, entry);
        tell(self, &entry);
        if (!entry.values) {
            self->tried[job.commit] = REFUSED;
            hand->commit = SIZE_MAX;
            break;
        }
        if (self->options.trace)
            printf("visit %zu, commit %zu: %g\n", entry.visit, job.commit, entry.values[0]);
        self->result.tests++;
        time++;
    }
    return time;
}

/* A commit that is built keeps its worker. The others take those that are left. */
static void run_requests(host *self) {
    double longest = 0;
    for (int any_worker = 0; any_worker < 2; any_worker++) {
        for (request *job = self->requests; job < self->requests + self->request_count; job++) {
            for (worker *hand = self->workers; hand < self->workers + self->turn.width; hand++) {
                if (job->runs == 0 || hand->busy || !(any_worker || hand->commit == job->commit))
                    continue;
                double time = carry_out(self, hand, *job);
                longest = MAX(longest, time);
                job->runs = 0;
            }
        }
    }
    self->result.wall += longest;
    self->request_count = 0;
}

static void take_turn(host *self) {
    size_t built[MAX_WIDTH];
    self->turn.built = built;
    self->turn.built_count = 0;
    for (worker *hand = self->workers; hand < self->workers + self->turn.width; hand++) {
        hand->busy = FALSE;
        if (hand->commit != SIZE_MAX)
            built[self->turn.built_count++] = hand->commit;
    }
    if (self->options.resume)
        start_strategy(self);
    clock_t before = clock();
    forge_status status = self->plugin->strategy->next(&self->ctx, &self->turn);
    double spent = 1000 * (double)(clock() - before) / CLOCKS_PER_SEC;
    self->result.slowest_turn = MAX(self->result.slowest_turn, spent);
    self->turn.built = NULL;
    g_assert_cmpint(status, ==, FORGE_OK);
    g_assert_true((self->request_count > 0) != (self->result.outcome != 0));
}

report host_search(const forge_plugin *plugin, world *place, host_options options) {
    const scenario *plot = place->plot;
    g_autoptr(GArray) journal = world_new_journal();
    g_autofree guint8 *tried = g_new0(guint8, place->search.commit_count);
    host self = {.turn = {sizeof(forge_turn), (size_t)MIN(plot->width, MAX_WIDTH), NULL, 0,
                          plot->build_cost, on_probe, on_progress, on_culprit, on_candidate,
                          on_conclude},
                 .plugin = plugin,
                 .place = place,
                 .options = options,
                 .result = {.culprits = g_array_new(FALSE, FALSE, sizeof(forge_culprit)),
                            .candidates = g_array_new(FALSE, FALSE, sizeof(size_t))},
                 .journal = journal,
                 .tried = tried};
    for (size_t i = 0; i < self.turn.width; i++)
        self.workers[i] =
            (worker){.commit = SIZE_MAX, .card = plot->card_spread * world_normal(place)};
    start_strategy(&self);
    on_probe(&self.turn, place->search.commit_count - 1, 1);
    while (!self.result.outcome) {
        run_requests(&self);
        take_turn(&self);
    }
    g_assert_true(plot->max_tests == 0 || journal->len <= (guint)plot->max_tests);
    plugin->close(&self.ctx);
    return self.result;
}

void report_clear(report *result) {
    g_array_unref(result->culprits);
    g_array_unref(result->candidates);
}
