#include "world.h"

#include <math.h>

static gboolean chance(world *place, double probability) {
    return g_rand_double(place->dice) < probability;
}

static size_t between(world *place, size_t low, size_t end) {
    return (size_t)g_rand_int_range(place->dice, (gint32)low, (gint32)end);
}

double world_normal(world *place) {
    double radius = sqrt(-2 * log(1 - g_rand_double(place->dice)));
    return radius * cos(2 * G_PI * g_rand_double(place->dice));
}

static forge_hint give_hint(const forge_search *search, size_t commit, size_t series) {
    const world *place = (const world *)search;
    return place->plot->no_hints ? FORGE_HINT_NONE
                                 : place->hints[series * search->commit_count + commit];
}

static const forge_observation *give_stored(const forge_search *search, size_t index) {
    const GArray *stored = ((const world *)search)->stored;
    return index < stored->len ? &g_array_index(stored, forge_observation, index) : NULL;
}

/* 2% of the commits name each series and 8% change shared code. */
static void scatter_hints(world *place) {
    size_t count = place->search.commit_count;
    for (size_t i = 0; i < count; i++) {
        forge_hint common = chance(place, 0.08) ? FORGE_HINT_SHARED : FORGE_HINT_NONE;
        for (size_t s = 0; s < place->search.series_count; s++)
            place->hints[s * count + i] = (guint8)(chance(place, 0.02) ? FORGE_HINT_NAMED : common);
    }
}

/* The culprit names its series 80% of the time and changes shared code 15%. */
static size_t draw_culprit(world *place, size_t series) {
    size_t count = place->search.commit_count;
    double draw = place->plot->wrong_hints ? 1 : g_rand_double(place->dice);
    forge_hint kind = draw < 0.8    ? FORGE_HINT_NAMED
                      : draw < 0.95 ? FORGE_HINT_SHARED
                                    : FORGE_HINT_NONE;
    for (size_t tries = 0;; tries++) {
        size_t at = series * count + between(place, place->search.first_suspect, count);
        if (!place->culprits[at] && (place->hints[at] == kind || tries > 4 * count))
            return at - series * count;
    }
}

static void add_step(world *place, size_t series, size_t commit, double harm) {
    g_autofree guint8 *after = world_descendants(place, commit);
    for (size_t i = 0; i < place->search.commit_count; i++)
        place->harm[series * place->search.commit_count + i] += after[i] * harm;
}

static double step_harm(const scenario *plot) {
    return plot->higher ? -log1p(-plot->effect) : log1p(plot->effect);
}

/* An improvement is a third of a step. A revert takes back a whole one, before the culprit. */
static void plant_steps(world *place, size_t series) {
    const scenario *plot = place->plot;
    size_t count = place->search.commit_count;
    size_t first = place->search.first_suspect;
    guint8 *culprits = &place->culprits[series * count];
    for (int k = 0; k < plot->steps; k++) {
        size_t commit = draw_culprit(place, series);
        culprits[commit] = 1;
        add_step(place, series, commit, step_harm(plot));
    }
    for (int k = 0; k < plot->improvements; k++)
        add_step(place, series, draw_culprit(place, series), -step_harm(plot) / 3);
    for (int k = 0; k < plot->reverts; k++) {
        size_t commit = between(place, first, count - 1);
        size_t revert = between(place, commit + 1, count);
        if (culprits[commit] || culprits[revert])
            continue;
        place->reverted[series * count + commit] = 1;
        add_step(place, series, commit, step_harm(plot));
        add_step(place, series, revert, -step_harm(plot));
    }
    for (size_t i = 0; i < count; i++)
        place->harm[series * count + i] += log1p(plot->ramp) * (double)i / (double)(count - 1);
}

/* A branch from before the good end differs from it until the two are merged. */
static void offset_forks(world *place) {
    g_autofree guint8 *current = world_descendants(place, 0);
    size_t count = place->search.commit_count;
    for (size_t at = 0; at < place->search.series_count * count; at++)
        place->harm[at] += current[at % count] ? 0 : log1p(place->plot->fork_offset);
}

static void break_commits(world *place) {
    const scenario *plot = place->plot;
    size_t count = place->search.commit_count;
    size_t inside = between(place, 0, count);
    for (size_t i = 0; plot->broken_culprit && i < count; i++)
        inside = place->culprits[i] ? i : inside;
    size_t end = inside + 1 + between(place, 0, (size_t)MAX(plot->broken, 1));
    for (size_t i = 1; i + 1 < count; i++)
        place->broken[i] =
            (i < end && i + (size_t)plot->broken >= end) || chance(place, plot->broken_share);
}

static double draw_noise(world *place) {
    int freedom = place->plot->tails;
    double squares = 0;
    for (int i = 0; i < freedom; i++)
        squares += pow(world_normal(place), 2);
    return world_normal(place) * (freedom > 0 ? sqrt(freedom / squares) : 1);
}

static double measure_series(world *place, double harm, double offset) {
    const scenario *plot = place->plot;
    if (place->search.pass_fail)
        return chance(place, harm > step_harm(plot) / 2 ? plot->fail_after : plot->fail_before);
    double sign = plot->higher ? -1 : 1;
    double spike =
        chance(place, plot->spikes) ? -plot->spike_size * log(g_rand_double(place->dice)) : 0;
    double noise = plot->noise * draw_noise(place);
    if (plot->additive)
        return plot->level + 100 * (expm1(sign * harm) + noise + offset + sign * spike);
    return plot->level * exp(sign * harm) * (1 + noise) * (1 + offset) * pow(1 + spike, sign);
}

gboolean world_tick(world *place, size_t card) {
    const scenario *plot = place->plot;
    gboolean *slow = &place->in_burst[plot->card_bursts ? card : 0];
    return *slow = chance(place, *slow ? 1 - 1 / plot->burst_runs : plot->bursts);
}

double *world_measure(world *place, size_t commit, size_t card, double offset) {
    const scenario *plot = place->plot;
    size_t count = place->search.commit_count;
    if (plot->timeouts > 0 && commit > 0 && commit + 1 < count && chance(place, plot->timeouts))
        place->broken[commit] = 1;
    if (place->broken[commit])
        return NULL;
    place->clock++;
    offset += world_tick(place, card) ? plot->spike_size : 0;
    place->wander += plot->walk * world_normal(place);
    offset += plot->drift * place->clock + expm1(place->wander) +
              plot->wave * sin(place->phase + 2 * G_PI * place->clock / 80);
    double *values = g_new(double, place->search.series_count);
    for (size_t s = 0; s < place->search.series_count; s++) {
        gboolean late = s + (size_t)plot->late_series >= place->search.series_count;
        gboolean missing = (late && commit < count / 2) || chance(place, plot->gaps);
        values[s] = missing ? NAN : measure_series(place, place->harm[s * count + commit], offset);
        if (plot->quantum > 0)
            values[s] = plot->quantum * round(values[s] / plot->quantum);
    }
    return values;
}

static void clear_observation(void *item) {
    g_free((void *)((forge_observation *)item)->values);
}

GArray *world_new_journal(void) {
    GArray *journal = g_array_new(FALSE, FALSE, sizeof(forge_observation));
    g_array_set_clear_func(journal, clear_observation);
    return journal;
}

/* Wrong results are those of the history shifted by a random amount. */
static void store_results(world *place) {
    const scenario *plot = place->plot;
    size_t count = place->search.commit_count;
    size_t turn = plot->wrong_stored ? between(place, 0, count) : 0;
    for (size_t i = 0; plot->stored_every > 0 && i < count; i += (size_t)plot->stored_every) {
        size_t source = MIN(MAX(i + turn, count / 2) - count / 2, count - 1);
        double *values =
            world_measure(place, plot->wrong_stored ? source : i, 0, plot->stored_scale - 1);
        forge_observation entry = {.size = sizeof entry, .commit = i, .values = values};
        g_array_append_val(place->stored, entry);
    }
}

static void describe_search(world *place) {
    const scenario *plot = place->plot;
    place->better = g_new(forge_direction, (size_t)plot->series);
    for (int s = 0; s < plot->series; s++) {
        g_ptr_array_add(place->names, g_strdup_printf("op%d", s));
        place->better[s] = plot->higher ? FORGE_HIGHER_IS_BETTER : FORGE_LOWER_IS_BETTER;
    }
    place->search = (forge_search){.size = sizeof(forge_search),
                                   .commits = (const forge_commit *const *)place->commits->pdata,
                                   .commit_count = place->commits->len,
                                   .first_suspect = place->search.first_suspect,
                                   .series = (const char *const *)place->names->pdata,
                                   .series_count = place->names->len,
                                   .better = place->better,
                                   .pass_fail = plot->fail_after >= 0,
                                   .exact = plot->exact,
                                   .regression = plot->regression,
                                   .threshold = plot->threshold,
                                   .confidence = plot->confidence,
                                   .max_tests = (size_t)plot->max_tests,
                                   .hint = give_hint,
                                   .stored = give_stored};
}

world *world_new(const scenario *plot, guint32 seed) {
    world *place = g_new(world, 1);
    *place = (world){.plot = plot,
                     .dice = g_rand_new_with_seed(seed),
                     .commits = g_ptr_array_new_with_free_func(g_free),
                     .names = g_ptr_array_new_with_free_func(g_free),
                     .stored = world_new_journal()};
    place->phase = g_rand_double_range(place->dice, 0, 2 * G_PI);
    world_grow_graph(place);
    describe_search(place);
    size_t pairs = place->search.series_count * place->search.commit_count;
    place->hints = g_new(guint8, pairs);
    place->culprits = g_new0(guint8, pairs);
    place->reverted = g_new0(guint8, pairs);
    place->harm = g_new0(double, pairs);
    place->broken = g_new0(guint8, place->search.commit_count);
    scatter_hints(place);
    for (int s = 0; s < MIN(plot->regressed, plot->series); s++)
        plant_steps(place, (size_t)s);
    offset_forks(place);
    break_commits(place);
    store_results(place);
    place->clock = 0;
    return place;
}

void world_free(world *place) {
    g_rand_free(place->dice);
    g_ptr_array_unref(place->commits);
    g_ptr_array_unref(place->names);
    g_array_unref(place->stored);
    g_free(place->better);
    g_free(place->hints);
    g_free(place->culprits);
    g_free(place->reverted);
    g_free(place->harm);
    g_free(place->broken);
    g_free(place);
}
