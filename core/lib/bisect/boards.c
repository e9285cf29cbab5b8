#include "bisect/boards.h"

#include "base/list.h"

static gboolean has_numbers(const Probe *probe) {
    return probe->ran_on && !probe->judged && probe->measurement->series->len;
}

/* The median of the commit's runs that are on the scale already, or NULL if there are none. */
static Measurement *level_of(const Prober *prober, const char *commit, guint *runs) {
    g_autoptr(Measurement) level = measurement_new();
    *runs = 0;
    EACH (Probe, probe, prober->probes)
        if (probe->unscaled && g_str_equal(probe->commit, commit))
            *runs += measurement_add_run(level, probe->measurement, AGGREGATE_MEDIAN, NULL) ? 1 : 0;
    return *runs ? g_steal_pointer(&level) : NULL;
}

static void add_ratios(Measurement *scale, const Measurement *level, const Measurement *run) {
    g_autoptr(Measurement) ratios = measurement_new();
    EACH (Series, series, run->series) {
        const Series *known = measurement_find(level, series->name);
        if (known && known->value * series->value > 0)
            measurement_set(ratios, series->name, known->value / series->value, "", series->better);
    }
    measurement_add_run(scale, ratios, AGGREGATE_MEDIAN, NULL);
}

/* A factor for each series, or NULL while too few of the machine's runs can be compared. */
static Measurement *find_scale(const Prober *prober, const char *machine) {
    g_autoptr(Measurement) scale = measurement_new();
    guint compared = 0, runs = 0;
    EACH (Probe, probe, prober->probes) {
        g_autoptr(Measurement) level = has_numbers(probe) && g_str_equal(probe->ran_on, machine)
                                           ? level_of(prober, probe->commit, &runs)
                                           : NULL;
        if (level)
            add_ratios(scale, level, probe->measurement);
        compared += level ? 1 : 0;
    }
    return compared >= BOARD_RUNS || !g_hash_table_size(prober->scales) ? g_steal_pointer(&scale)
                                                                        : NULL;
}

static void apply(Probe *probe, const Measurement *scale) {
    probe->unscaled = probe->measurement;
    probe->measurement = measurement_new();
    EACH (Series, series, probe->unscaled->series) {
        const Series *factor = measurement_find(scale, series->name);
        measurement_set(probe->measurement, series->name,
                        factor ? series->value * factor->value : series->value, series->unit,
                        series->better);
    }
}

void boards_level(Prober *prober, Probe *probe) {
    if (!has_numbers(probe))
        return;
    Measurement *scale = g_hash_table_lookup(prober->scales, probe->ran_on);
    if (!scale && (scale = find_scale(prober, probe->ran_on)))
        g_hash_table_insert(prober->scales, probe->ran_on, scale);
    EACH (Probe, other, prober->probes)
        if (scale && !other->unscaled && has_numbers(other) &&
            g_str_equal(other->ran_on, probe->ran_on))
            apply(other, scale);
}

static const char *best_known(const Prober *prober) {
    const char *best = NULL;
    guint most = 0, runs = 0;
    EACH (Probe, probe, prober->probes) {
        g_autoptr(Measurement) level = level_of(prober, probe->commit, &runs);
        best = runs > most ? probe->commit : best;
        most = MAX(most, runs);
    }
    return best;
}

const char *boards_anchor(Prober *prober, const Seat *seat) {
    const Probe *last = seat->last;
    if (!last || !has_numbers(last) || last->unscaled || !task_is_measured(prober->test.task) ||
        strings_contain(prober->anchored, last->ran_on))
        return NULL;
    /* Where a scheduler picks another node each time, their differences show as noise. */
    const Place *place = engine_main_place(seat->engine, prober->test.task, NULL);
    if (!seat->stays && !(place && place->board))
        return NULL;
    g_ptr_array_add(prober->anchored, last->ran_on);
    return best_known(prober);
}
