#include "belief.h"

#include "odds.h"
#include "prior.h"

#include <math.h>

/* The search for a further step ends when one is this many times as likely as a wrong culprit. */
static const double FURTHER_DOUBT = 3;
/* The priors expect a sound test, so the posterior understates the doubt by about this much where
 * commits before the step fail too. */
static const double FLAKY_UNDERSTATEMENT = 5;
/* With more series than this, hints are read only for those that seem to have regressed. */
enum { FEW_SERIES = 16 };
/* A series must have regressed with this probability before a culprit is named. */
static const double SURELY = 0.9;
/* From this probability on, a change or a step is taken as the working assumption. */
static const double LIKELY = 0.5;

static const hypothesis *guess_at(const GArray *guesses, size_t index) {
    return &g_array_index(guesses, hypothesis, index);
}

static double allowed_doubt(const belief *self) {
    return 1 - self->seen.book->search->confidence;
}

/* A user who accepts a doubtful culprit has not asked for regressions to be overlooked. */
static double allowed_oversight(const belief *self) {
    return fmin(allowed_doubt(self), 0.05);
}

double belief_runs_lacking(const belief *self, size_t commit, bool as_culprit) {
    const view *seen = &self->seen;
    const forge_search *search = seen->book->search;
    double runs = (double)view_runs_at(seen, commit);
    if (!as_culprit && view_is_closed(seen, commit))
        return 0;
    if (search->exact || runs == 0)
        return runs == 0;
    if (sample_is_binary(search))
        return as_culprit ? fmax(LEAST_FAILURES - seen->failures_at[seen->book->site_of[commit]], 0)
                          : 0;
    if (!as_culprit && seen->sample.spike_rate == 0)
        return 0;
    /* Enough that they are unlikely all to be spikes. */
    double rate = CLAMP(seen->sample.spike_rate, 0.01, 0.3);
    return fmax(ceil(log(fmax(allowed_doubt(self), 1e-9) / 20) / log(rate)) - runs, 0);
}

static bool is_confirmed(const belief *self, size_t culprit) {
    retrial lacks = retrial_of_culprit(&self->seen, culprit);
    return belief_runs_lacking(self, culprit, true) == 0 && !lacks.visit && lacks.runs == 0;
}

static bool has_witnesses(const belief *self, size_t culprit) {
    const forge_commit *commit = self->seen.book->search->commits[culprit];
    for (size_t p = 0; p < commit->parent_count; p++)
        if (belief_runs_lacking(self, commit->parents[p], false) > 0)
            return false;
    return true;
}

double belief_share_of_cell(const belief *self, size_t commit) {
    size_t home = view_cell_of(&self->seen, commit);
    return self->prior ? self->prior[commit] / self->cell_prior[home]
                       : 1 / (double)self->seen.cells[home].size;
}

double belief_mass_at(const belief *self, outlook which, size_t commit) {
    size_t home = view_cell_of(&self->seen, commit);
    return home == NOWHERE ? 0
                           : self->quarries[which].mass[home] * belief_share_of_cell(self, commit);
}

static void sum_cell_prior(belief *self) {
    const view *seen = &self->seen;
    size_t count = seen->book->search->commit_count;
    for (size_t c = 0; c < seen->cell_count; c++)
        self->cell_prior[c] = self->prior ? 0 : (double)seen->cells[c].size / (double)(count - 1);
    for (size_t i = 1; self->prior && i < count; i++)
        if (view_cell_of(seen, i) != NOWHERE)
            self->cell_prior[view_cell_of(seen, i)] += self->prior[i];
}

/* Sets `changed`, and returns how far the series is from being cleared: below one, it is. */
static double weigh_ends(belief *self, const GArray *guesses) {
    double open = 0;
    self->changed = 0;
    for (size_t i = 0; i < guesses->len; i++) {
        const hypothesis *guess = guess_at(guesses, i);
        open += guess->chance[NEUTRAL] * guess->fit.open;
        self->changed += guess->chance[NEUTRAL] * guess->fit.changed;
    }
    /* A change that is real but too small is let go sooner, or telling would take for ever. */
    return open / (allowed_oversight(self) * (0.2 + 2 * self->changed) + 1e-12);
}

static bool can_divide(const belief *self, size_t cell_index) {
    const view *seen = &self->seen;
    for (size_t i = 1; i <= seen->cells[cell_index].top; i++)
        if (view_cell_of(seen, i) == cell_index && view_runs_at(seen, i) == 0 &&
            belief_odds(self, i) > 0)
            return true;
    return false;
}

static bool classify(const belief *self, size_t cell_index, finding_kind *kind) {
    const cell *home = &self->seen.cells[cell_index];
    if (home->top < self->seen.book->search->first_suspect) {
        *kind = OLDER;
        return true;
    }
    *kind = HIDDEN;
    if (home->size > 1)
        return !can_divide(self, cell_index);
    if (!is_confirmed(self, home->top))
        return view_is_closed(&self->seen, home->top);
    *kind = PROVEN;
    return has_witnesses(self, home->top);
}

static bool fails_before(const view *seen, size_t cell_index) {
    for (size_t s = 0; s < seen->site_count && sample_is_binary(seen->book->search); s++)
        if (seen->failures_at[s] > 0 && !view_reaches(seen, cell_index, s))
            return true;
    return false;
}

/* Marks the cells that surely hold a step and cannot be narrowed, and lists those to report. */
static void settle(belief *self, const GArray *guesses, bool *settled) {
    for (size_t c = 0; c < self->seen.cell_count; c++) {
        double real[OUTLOOKS] = {0};
        double wanted = 0;
        for (size_t i = 0; i < guesses->len; i++) {
            const hypothesis *guess = guess_at(guesses, i);
            for (size_t j = 0; j < guess->tale.count; j++) {
                if (guess->tale.cells[j] != c)
                    continue;
                for (size_t o = 0; o < OUTLOOKS; o++)
                    real[o] += guess->chance[o] * guess->fit.steps[j].real;
                wanted += guess->chance[NEUTRAL] * guess->wanted[j];
            }
        }
        double doubt = fmax(1 - fmin(real[GUIDED], real[NEUTRAL]), 0);
        if (fails_before(&self->seen, c))
            doubt *= FLAKY_UNDERSTATEMENT;
        finding found = {.cell = c, .confidence = 1 - doubt};
        settled[c] = doubt <= allowed_doubt(self) && classify(self, c, &found.kind);
        if (settled[c] && wanted >= LIKELY)
            g_array_append_val(self->findings, found);
    }
}

static void take_stock(belief *self, model *explainer, const GArray *guesses) {
    g_autofree bool *settled = g_new0(bool, self->seen.cell_count);
    self->odds = odds_of_testing(&self->seen);
    if (self->changed >= SURELY)
        settle(self, guesses, settled);
    for (outlook o = 0; o < OUTLOOKS; o++)
        self->quarries[o] = quarry_track(&self->seen, guesses, settled, o);
    const quarry *guided = &self->quarries[GUIDED];
    const quarry *neutral = &self->quarries[NEUTRAL];
    bool narrowed = self->seen.cells[guided->leader].size == 1;
    bool outdone = narrowed && neutral->mass[guided->leader] < guided->mass[guided->leader] &&
                   guided->mass[guided->leader] > 1 - allowed_doubt(self);
    self->lead =
        outdone || (guided->total < LIKELY && neutral->total > guided->total) ? NEUTRAL : GUIDED;
    bool done = self->changed >= SURELY &&
                fmax(guided->total, neutral->total) < FURTHER_DOUBT * allowed_oversight(self);
    self->stage = done ? EXPLAINED : HUNTING;
    if (!done)
        self->ahead =
            quarry_foresee(&self->quarries[self->lead], explainer, guesses, settled, self->lead);
}

static void use_prior(belief *self, float **prior) {
    if (!*prior)
        *prior = prior_make(self->seen.book->search, self->seen.series);
    self->prior = *prior;
    sum_cell_prior(self);
}

/* Before both ends are known, a step is assumed, so that idle workers have somewhere to look. */
static void assume_step(belief *self, float **prior) {
    if (self->seen.book->search->series_count <= FEW_SERIES)
        use_prior(self, prior);
    size_t bytes = self->seen.cell_count * sizeof(double);
    for (outlook o = 0; o < OUTLOOKS; o++)
        self->quarries[o] =
            (quarry){.mass = g_memdup2(self->cell_prior, bytes), .total = 1, .pace = 1};
}

/* The probability of no step and no noise but the plainest. */
static double chance_of_flat(const GArray *guesses) {
    for (size_t i = 0; i < guesses->len; i++)
        if (guess_at(guesses, i)->tale.count == 0 && guess_at(guesses, i)->variant == 0)
            return guess_at(guesses, i)->chance[NEUTRAL];
    return 0;
}

static void infer(belief *self, model *explainer, float **prior) {
    /* Most of many series are flat, which two accounts of the noise show cheaply. */
    g_autoptr(GArray) rough = posterior_infer(explainer, self->cell_prior, 2);
    if (weigh_ends(self, rough) < 0.01 && self->seen.site_count > 2 &&
        chance_of_flat(rough) >= LIKELY)
        return;
    if (self->changed >= LIKELY)
        use_prior(self, prior);
    g_autoptr(GArray) guesses = posterior_infer(explainer, self->cell_prior, SIZE_MAX);
    if (weigh_ends(self, guesses) >= 1)
        take_stock(self, explainer, guesses);
}

void belief_init(belief *self, const ledger *book, size_t series, float **prior) {
    *self = (belief){.seen = view_make(book, series),
                     .stage = UNCHANGED,
                     .findings = g_array_new(FALSE, FALSE, sizeof(finding))};
    const view *seen = &self->seen;
    for (size_t end = GOOD_SITE; end <= BAD_SITE; end++)
        if (seen->runs_at[end] == 0 && self->stage != NO_BASELINE)
            self->stage = seen->closed[end] ? NO_BASELINE : UNMEASURED;
    self->cell_prior = g_new(double, seen->cell_count);
    sum_cell_prior(self);
    if (self->stage == UNMEASURED)
        assume_step(self, prior);
    if (self->stage != UNCHANGED)
        return;
    model *explainer =
        sample_is_binary(book->search) ? rates_model_new(seen) : levels_model_new(seen);
    infer(self, explainer, prior);
    if (self->stage == UNCHANGED && retrial_of_ends(seen) != NOWHERE)
        self->stage = UNCONFIRMED;
    explainer->free(explainer);
}

void belief_clear(belief *self) {
    view_clear(&self->seen);
    g_array_unref(self->findings);
    g_free(self->cell_prior);
    g_free(self->odds);
    g_free(self->ahead.forecasts);
    for (size_t o = 0; o < OUTLOOKS; o++)
        g_free(self->quarries[o].mass);
}
