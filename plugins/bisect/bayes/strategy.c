/* The bayes strategy. Each turn is worked out afresh from the observations, so a search that is
 * replayed continues exactly as it would have. docs/bisect-method.md describes the method. */
#include "plan.h"
#include "verdict.h"

#include <math.h>

/* The default budget for each step to be found, per halving of the range. */
enum { RUNS_PER_HALVING = 60, BUILDS_PER_HALVING = 8, SPARE_HALVINGS = 4 };

typedef struct state {
    ledger *book;
    size_t series_count;
    float **priors; /* For each series; NULL until it is hunted. */
} state;

static forge_status start(forge_context *ctx, const forge_search *search) {
    if (search->commit_count < 2 || search->series_count == 0)
        return ctx->fail(ctx, FORGE_INVALID, "a search needs two commits and a series");
    state *self = ctx->state = g_new(state, 1);
    *self = (state){ledger_new(search, FORGE_SERVICE(ctx, stats)), search->series_count,
                    g_new0(float *, search->series_count)};
    return FORGE_OK;
}

static forge_status observe(forge_context *ctx, const forge_observation *observation) {
    ledger_add(((state *)ctx->state)->book, observation);
    return FORGE_OK;
}

/* How many more runs may be asked for. */
static size_t allowance(const ledger *book, const belief *beliefs) {
    const forge_search *search = book->search;
    size_t budget = search->max_tests;
    if (budget == 0) {
        size_t steps = 0;
        for (const belief *self = beliefs; self < beliefs + search->series_count; self++)
            steps += self->findings->len +
                     (self->stage == HUNTING && self->quarries[GUIDED].total > 0.9);
        size_t halvings = MAX(steps, 1) * (g_bit_storage(search->commit_count) + SPARE_HALVINGS);
        budget =
            book->visits->len < BUILDS_PER_HALVING * halvings ? RUNS_PER_HALVING * halvings : 0;
    }
    return budget > book->runs->len ? budget - book->runs->len : 0;
}

static forge_status next(forge_context *ctx, forge_turn *turn) {
    state *self = ctx->state;
    g_autofree belief *beliefs = g_new(belief, self->series_count);
    for (size_t s = 0; s < self->series_count; s++)
        belief_init(&beliefs[s], self->book, s, &self->priors[s]);
    size_t runs = allowance(self->book, beliefs);
    if (runs == 0 || verdict_is_older_fault(beliefs) || !plan_probes(beliefs, turn, runs))
        verdict_deliver(ctx, beliefs, turn);
    for (size_t s = 0; s < self->series_count; s++)
        belief_clear(&beliefs[s]);
    return FORGE_OK;
}

static void close_search(forge_context *ctx) {
    state *self = ctx->state;
    for (size_t s = 0; s < self->series_count; s++)
        g_free(self->priors[s]);
    g_free(self->priors);
    ledger_free(self->book);
    g_free(self);
}

static const forge_strategy STRATEGY = {sizeof STRATEGY, start, observe, next};

const forge_plugin forge_plugin_entry = {
    FORGE_PLUGIN_HEAD,
    .name = "bayes",
    .version = FORGE_VERSION,
    .summary = "Finds every culprit under noise, choosing probes by information per cost",
    .strategy = &STRATEGY,
    .close = close_search,
};
