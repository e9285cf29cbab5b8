#include "score.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const OUTCOMES[] = {[FORGE_FOUND] = "found",
                                       [FORGE_NO_REGRESSION] = "no_regression",
                                       [FORGE_GOOD_IS_BAD] = "good_is_bad",
                                       [FORGE_AMBIGUOUS] = "ambiguous",
                                       [FORGE_UNDECIDED] = "undecided",
                                       [FORGE_OLDER_FAULT] = "older_fault"};

typedef struct figure {
    double value, count;
} figure;

static void record(score *total, const char *name, double value) {
    figure *entry = g_datalist_get_data(total, name);
    if (!entry) {
        entry = g_new0(figure, 1);
        g_datalist_set_data_full(total, name, entry, g_free);
    }
    if (g_str_has_prefix(name, "max_"))
        *entry = (figure){fmax(entry->value, value), 1};
    else
        *entry = (figure){entry->value + value, entry->count + 1};
}

static gboolean is_candidate(const report *result, size_t commit) {
    for (size_t i = 0; i < result->candidates->len; i++)
        if (g_array_index(result->candidates, size_t, i) == commit)
            return TRUE;
    return FALSE;
}

static double true_value(const world *place, size_t at) {
    const scenario *plot = place->plot;
    if (place->search.pass_fail)
        return plot->fail_after;
    return plot->level * exp(plot->higher ? -place->harm[at] : place->harm[at]);
}

gboolean score_add(score *total, const world *place, const report *result) {
    size_t count = place->search.commit_count;
    size_t pairs = count * place->search.series_count;
    g_autofree guint8 *named = g_new0(guint8, pairs);
    gboolean blamed = FALSE;
    for (size_t i = 0; i < result->culprits->len; i++) {
        const forge_culprit *culprit = &g_array_index(result->culprits, forge_culprit, i);
        size_t at = culprit->series * count + culprit->commit;
        gboolean innocent = !place->culprits[at] && !place->reverted[at];
        double truth = true_value(place, at);
        named[at] = 1;
        blamed |= innocent;
        record(total, "stated_error", 1 - culprit->confidence);
        record(total, "true_error", innocent);
        record(total, "in_interval", culprit->after.low <= truth && truth <= culprit->after.high);
        size_t parent = at - culprit->commit + place->search.commits[culprit->commit]->parents[0];
        if (!place->search.pass_fail && !place->plot->additive)
            record(total, "change_error",
                   fabs(log(culprit->after.value / culprit->before.value / truth *
                            true_value(place, parent))));
    }
    gboolean complete = TRUE;
    gboolean covered = TRUE;
    for (size_t at = 0; at < pairs; at++) {
        if (place->culprits[at] && !named[at]) {
            complete = FALSE;
            covered &= is_candidate(result, at % count);
        }
    }
    for (size_t outcome = FORGE_FOUND; outcome < G_N_ELEMENTS(OUTCOMES); outcome++)
        record(total, OUTCOMES[outcome], result->outcome == outcome);
    gboolean cleared =
        result->outcome == FORGE_NO_REGRESSION || result->outcome == FORGE_GOOD_IS_BAD;
    record(total, "right", complete && !blamed);
    record(total, "blamed", blamed);
    record(total, "wrong", blamed || (!complete && cleared));
    record(total, "covered", covered);
    record(total, "candidates", result->candidates->len);
    record(total, "cost", place->plot->build_cost * (double)result->builds + (double)result->tests);
    record(total, "builds", (double)result->builds);
    record(total, "tests", (double)result->tests);
    record(total, "wall", result->wall);
    record(total, "max_builds", (double)result->builds);
    record(total, "max_turn_ms", result->slowest_turn);
    return complete && !blamed;
}

static void print_figure(GQuark name, void *data, G_GNUC_UNUSED void *user) {
    const figure *entry = data;
    if (entry->value != 0)
        printf("%s=%.4g ", g_quark_to_string(name), entry->value / entry->count);
}

void score_print(score *total) {
    g_datalist_foreach(total, print_figure, NULL);
    printf("\n");
}

gboolean score_check(score *total, const char *claim) {
    size_t length = strcspn(claim, "<>");
    g_autofree char *name = g_strndup(claim, length);
    const figure *entry = g_datalist_get_data(total, name);
    if (entry && claim[length] && claim[length + 1] == '=') {
        double excess = entry->value / entry->count - g_ascii_strtod(claim + length + 2, NULL);
        if (claim[length] == '<' ? excess <= 0 : excess >= 0)
            return TRUE;
    }
    g_printerr("not met: %s\n", claim);
    return FALSE;
}
