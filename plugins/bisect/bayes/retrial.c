#include "retrial.h"

#include <math.h>

/* The runs of a retrial. The fewest give a phase that it may have met some time to end. */
enum { LEAST_RUNS = 4, MOST_RUNS = 8 };
/* Fewer visits than this say too little of how visits differ. */
enum { VISITS_TO_CLEAR = 4 };

static double value_of(const view *seen, size_t run_index) {
    const double *values = ledger_run(seen->book, run_index)->values;
    return values ? values[seen->series] : NAN;
}

/* Whether the values are counts that the machine does not affect: all runs of a site agree exactly,
 * and another site has the very value of this one, unless it is NOWHERE. */
static bool is_exact(const view *seen, size_t site_index) {
    g_autofree double *values = g_new(double, seen->site_count);
    for (size_t s = 0; s < seen->site_count; s++)
        values[s] = NAN;
    for (size_t i = 0; i < seen->book->runs->len; i++) {
        double *known = &values[ledger_run(seen->book, i)->site];
        if (islessgreater(*known, value_of(seen, i)))
            return false;
        *known = fmax(*known, value_of(seen, i));
    }
    for (size_t s = 0; s < seen->site_count && site_index != NOWHERE; s++)
        if (s != site_index && values[s] == values[site_index])
            return true;
    return site_index == NOWHERE;
}

static bool is_exempt(const view *seen, size_t site_index) {
    const forge_search *search = seen->book->search;
    return search->pass_fail || search->exact || is_exact(seen, site_index);
}

static bool has_two_visits(const view *seen, size_t site_index) {
    size_t first = NOWHERE;
    for (size_t i = 0; i < seen->book->runs->len; i++) {
        const run *entry = ledger_run(seen->book, i);
        if (entry->site != site_index || isnan(seen->sample.values[i]))
            continue;
        if (first != NOWHERE && entry->visit != first)
            return true;
        first = entry->visit;
    }
    return false;
}

/* Enough that their mean has an error of half the size to report. */
double retrial_runs(const view *seen) {
    if (sample_is_binary(seen->book->search))
        return MOST_RUNS; /* The model of failures knows no phases, so all rests on these. */
    double runs = ceil(pow(2 * seen->sample.noise / seen->sample.scale.bar, 2));
    return fmin(fmax(runs, LEAST_RUNS), MOST_RUNS);
}

bool retrial_is_usual(const view *seen) {
    return !is_exempt(seen, NOWHERE);
}

retrial retrial_of_culprit(const view *seen, size_t commit) {
    size_t own = seen->book->site_of[commit];
    size_t home = view_cell_of(seen, commit);
    if (home == NOWHERE || is_exempt(seen, own))
        return (retrial){0};
    retrial lacks = {true, !has_two_visits(seen, own), retrial_runs(seen)};
    bool begun = false;
    for (size_t i = 0; i < seen->book->runs->len; i++) {
        size_t at = ledger_run(seen->book, i)->site;
        if (isnan(seen->sample.values[i]))
            continue;
        begun |= at == own;
        if (begun && !view_reaches(seen, home, at))
            lacks.control = false;
        if (at == own && !lacks.control)
            lacks.runs = fmax(lacks.runs - 1, 0);
    }
    return lacks;
}

size_t retrial_of_ends(const view *seen) {
    if (is_exempt(seen, GOOD_SITE))
        return NOWHERE;
    if (seen->book->visits->len < VISITS_TO_CLEAR && !has_two_visits(seen, BAD_SITE))
        return BAD_SITE;
    return has_two_visits(seen, GOOD_SITE) ? NOWHERE : GOOD_SITE;
}
