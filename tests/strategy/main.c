/* Runs a bisect strategy on many synthetic histories, prints the figures, and checks claims. */
#include "score.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>

static scenario plot = {.commits = 1024,
                        .series = 1,
                        .regressed = 1,
                        .steps = 1,
                        .level = 100,
                        .effect = 0.15,
                        .spike_size = 0.5,
                        .burst_runs = 5,
                        .fail_after = -1,
                        .stored_scale = 1,
                        .regression = 0.1,
                        .threshold = NAN,
                        .confidence = 0.99,
                        .build_cost = 10,
                        .width = 1};
static int first_seed = 1;
static int seeds = 100;
static gboolean trace, resume, misses;

#define OPTION(type, name, target, help) \
    { name, 0, 0, G_OPTION_ARG_##type, &(target), help, NULL }

static const GOptionEntry OPTIONS[] = {
    OPTION(INT, "seeds", seeds, "How many searches to run"),
    OPTION(INT, "first-seed", first_seed, "The seed of the first"),
    OPTION(NONE, "trace", trace, "Print each observation"),
    OPTION(NONE, "misses", misses, "Print the seeds that were not right"),
    OPTION(NONE, "resume", resume, "Check that restarting at every turn changes nothing"),
    OPTION(INT, "commits", plot.commits, "The number of suspects"),
    OPTION(DOUBLE, "merges", plot.merges, "The share of commits that are merges"),
    OPTION(INT, "forks", plot.forks, "Branches that fork before the good end"),
    OPTION(DOUBLE, "fork-offset", plot.fork_offset, "How much worse those are until merged"),
    OPTION(INT, "series", plot.series, "The number of series"),
    OPTION(INT, "regressed", plot.regressed, "How many of them regress"),
    OPTION(INT, "late-series", plot.late_series, "How many exist only in the second half"),
    OPTION(INT, "steps", plot.steps, "Culprits in each regressed series"),
    OPTION(INT, "improvements", plot.improvements, "Improvements of a third of a step"),
    OPTION(INT, "reverts", plot.reverts, "Regressions that are taken back"),
    OPTION(DOUBLE, "ramp", plot.ramp, "A change spread evenly over all commits"),
    OPTION(DOUBLE, "level", plot.level, "The good value"),
    OPTION(DOUBLE, "effect", plot.effect, "The size of a step, as a fraction"),
    OPTION(NONE, "higher", plot.higher, "Higher is better"),
    OPTION(NONE, "additive", plot.additive, "Fractions are of 100, whatever the level"),
    OPTION(DOUBLE, "noise", plot.noise, "A run's standard deviation, as a fraction"),
    OPTION(DOUBLE, "spikes", plot.spikes, "The share of runs with a spike"),
    OPTION(DOUBLE, "spike-size", plot.spike_size, "The mean of the exponential spikes"),
    OPTION(INT, "tails", plot.tails, "Make the noise Student's t with this freedom"),
    OPTION(DOUBLE, "bursts", plot.bursts, "How often a slow phase, of a spike's size, begins"),
    OPTION(DOUBLE, "burst-runs", plot.burst_runs, "The mean length of a slow phase"),
    OPTION(NONE, "card-bursts", plot.card_bursts, "Each card has its own slow phases"),
    OPTION(NONE, "timed-bursts", plot.timed_bursts, "They also begin and end during builds"),
    OPTION(DOUBLE, "quantum", plot.quantum, "Round the values to a multiple of this"),
    OPTION(DOUBLE, "drift", plot.drift, "A steady drift per run"),
    OPTION(DOUBLE, "wave", plot.wave, "The height of a drift with a period of 80 runs"),
    OPTION(DOUBLE, "walk", plot.walk, "A random walk's deviation per run"),
    OPTION(DOUBLE, "visit-noise", plot.visit_noise, "The deviation between builds"),
    OPTION(DOUBLE, "card-spread", plot.card_spread, "The deviation between cards"),
    OPTION(DOUBLE, "gaps", plot.gaps, "The share of values that are missing"),
    OPTION(DOUBLE, "fail-before", plot.fail_before, "The failure rate before the culprit"),
    OPTION(DOUBLE, "fail-after", plot.fail_after, "The rate after it; selects pass/fail"),
    OPTION(NONE, "exact", plot.exact, "Promise that the test is not flaky"),
    OPTION(NONE, "no-hints", plot.no_hints, "Give no hints"),
    OPTION(NONE, "wrong-hints", plot.wrong_hints, "The culprit never has a hint"),
    OPTION(INT, "stored-every", plot.stored_every, "Store a result at every Nth commit"),
    OPTION(DOUBLE, "stored-scale", plot.stored_scale, "Multiply the stored results"),
    OPTION(NONE, "wrong-stored", plot.wrong_stored, "They show the step at another commit"),
    OPTION(INT, "broken", plot.broken, "The length of a stretch that does not build"),
    OPTION(NONE, "broken-culprit", plot.broken_culprit, "The culprit is in that stretch"),
    OPTION(DOUBLE, "broken-share", plot.broken_share, "The share of others that do not build"),
    OPTION(DOUBLE, "timeouts", plot.timeouts, "The chance that a run rules its commit out"),
    OPTION(DOUBLE, "regression", plot.regression, "The smallest change to report"),
    OPTION(DOUBLE, "threshold", plot.threshold, "The value past which a commit is bad"),
    OPTION(DOUBLE, "confidence", plot.confidence, "The confidence to stop at"),
    OPTION(DOUBLE, "build-cost", plot.build_cost, "What a build costs, in runs"),
    OPTION(INT, "max-tests", plot.max_tests, "The budget"),
    OPTION(INT, "width", plot.width, "How many commits are probed at once"),
    {0},
};

static void check_resumed(const forge_plugin *plugin, guint32 seed, const report *unbroken) {
    world *place = world_new(&plot, seed);
    report result = host_search(plugin, place, (host_options){.resume = TRUE});
    g_assert_cmpint(result.outcome, ==, unbroken->outcome);
    g_assert_cmpuint(result.builds, ==, unbroken->builds);
    g_assert_cmpuint(result.tests, ==, unbroken->tests);
    report_clear(&result);
    world_free(place);
}

static void print_culprits(const world *place, const report *result) {
    size_t count = place->search.commit_count;
    for (size_t at = 0; at < count * place->search.series_count; at++)
        if (place->culprits[at])
            printf("series %zu regressed at %zu\n", at / count, at % count);
    for (size_t i = 0; i < result->culprits->len; i++) {
        const forge_culprit *named = &g_array_index(result->culprits, forge_culprit, i);
        printf("series %zu blamed on %zu\n", named->series, named->commit);
    }
}

static void run_seed(const forge_plugin *plugin, guint32 seed, score *total) {
    world *place = world_new(&plot, seed);
    report result = host_search(plugin, place, (host_options){.trace = trace});
    if (!score_add(total, place, &result) && misses)
        printf("seed %u: outcome %d, %u culprits, %zu builds, %zu tests\n", seed, result.outcome,
               result.culprits->len, result.builds, result.tests);
    if (trace)
        print_culprits(place, &result);
    if (resume)
        check_resumed(plugin, seed, &result);
    report_clear(&result);
    world_free(place);
}

int main(int argc, char **argv) {
    g_autoptr(GOptionContext) parser = g_option_context_new("STRATEGY.so [FIGURE<=BOUND...]");
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(parser, OPTIONS, NULL);
    if (!g_option_context_parse(parser, &argc, &argv, &error) || argc < 2) {
        g_printerr("%s\n", error ? error->message : "name a strategy's .so file; see --help");
        return 2;
    }
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    const forge_plugin *plugin = library ? dlsym(library, "forge_plugin_entry") : NULL;
    if (!plugin || !plugin->strategy) {
        g_printerr("%s\n", plugin ? "the plugin is not a strategy" : dlerror());
        return 2;
    }
    score total = NULL;
    for (int i = 0; i < seeds; i++)
        run_seed(plugin, (guint32)(first_seed + i), &total);
    score_print(&total);
    gboolean met = TRUE;
    for (int i = 2; i < argc; i++)
        met &= score_check(&total, argv[i]);
    g_datalist_clear(&total);
    return met ? 0 : 1;
}
