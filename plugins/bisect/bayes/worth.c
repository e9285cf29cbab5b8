#include "worth.h"

#include "graph.h"
#include "question.h"

#include <math.h>

enum { MOST_RUNS = 64, STEADY_RUNS = 4 };
static const double USEFUL_LOG_ODDS = 3;
/* A step less likely than this is checked at the sites on its flanks, not hunted between them. */
static const double WORTH_HUNTING = 0.25;
/* A cell with less than this share of the leader's mass would only pull the split off centre. */
static const double MINOR_CELL = 0.05;
/* Doubt that is left behind at a build is dear to come back for, and makes the probes after it less
 * useful. Neither shows in the bits of a single run, so those count this many times. */
static const double STAYING_POWER = 4.5;
/* A visit is prolonged to confirm it only if so many runs would settle this share of the doubt. */
enum { SETTLING_RUNS = 8 };
static const double SETTLING_SHARE = 0.25;
/* The share of the allowed doubt that each witness of a culprit may leave. */
static const double WITNESS_DOUBT = 1.0 / 3;

double worth_runs_per_build(const belief *self) {
    return fmin(ceil(USEFUL_LOG_ODDS / self->quarries[self->lead].pace), MOST_RUNS);
}

static double contained_at_site(const belief *self, outlook which, size_t site_index) {
    double mass = 0;
    for (size_t c = 0; c < self->seen.cell_count; c++)
        mass += view_reaches(&self->seen, c, site_index) ? self->quarries[which].mass[c] : 0;
    return mass;
}

/* The probability of each commit, leaving out the cells that have less than `least` in all. */
static double *commit_masses(const belief *self, double least) {
    size_t count = self->seen.book->search->commit_count;
    double *mass = g_new0(double, count);
    for (size_t i = 0; i < count; i++) {
        size_t home = view_cell_of(&self->seen, i);
        if (home != NOWHERE && self->quarries[self->lead].mass[home] >= least)
            mass[i] = belief_mass_at(self, self->lead, i);
    }
    return mass;
}

/* The bits in asking whether a commit contains the step, when the picks are asked too. They are
 * taken to lie on one line of history. */
static double bits_of_cut(const double *contained, double total, size_t commit,
                          const GArray *picks) {
    double low = 0;
    double high = total;
    for (size_t i = 0; i < picks->len; i++) {
        double other = contained[g_array_index(picks, size_t, i)];
        if (other <= contained[commit])
            low = fmax(low, other);
        else
            high = fmin(high, other);
    }
    return high > low ? (high - low) * binary_entropy((contained[commit] - low) / (high - low)) : 0;
}

/* A culprit and its parents must be built in the end, so building one now saves a build. But a
 * culprit's two visits need a parent's between them, so one before the first saves nothing. */
static void add_confirmation(const view *seen, const double *mass, double *bits) {
    const forge_search *search = seen->book->search;
    bool retried = retrial_is_usual(seen);
    for (size_t i = search->first_suspect; i < search->commit_count; i++) {
        bits[i] += mass[i];
        if (retried && view_runs_at(seen, i) == 0)
            continue;
        for (size_t p = 0; p < search->commits[i]->parent_count; p++)
            bits[search->commits[i]->parents[p]] += mass[i];
    }
}

void worth_survey(const belief *self, double build_cost, const GArray *picks, double *scores) {
    const view *seen = &self->seen;
    const forge_search *search = seen->book->search;
    const quarry *prey = &self->quarries[self->lead];
    if (prey->total < WORTH_HUNTING)
        return;
    g_autofree double *mass = commit_masses(self, MINOR_CELL * prey->mass[prey->leader]);
    g_autofree double *contained = graph_contained_mass(search, mass);
    double total = 0;
    for (size_t i = 0; i < search->commit_count; i++)
        total += mass[i];
    g_autofree double *bits = g_new0(double, search->commit_count);
    add_confirmation(seen, mass, bits);

    double cost = build_cost + worth_runs_per_build(self);
    for (size_t i = 0; i < search->commit_count; i++)
        if (view_runs_at(seen, i) == 0)
            scores[i] +=
                (bits[i] + bits_of_cut(contained, total, i, picks)) * belief_odds(self, i) / cost;
}

/* The probability that a commit is the culprit or a parent of it. */
static double chance_of_witness(const belief *self, size_t commit) {
    const forge_search *search = self->seen.book->search;
    double chance = belief_mass_at(self, self->lead, commit);
    for (size_t i = commit + 1; i < search->commit_count; i++)
        for (size_t p = 0; p < search->commits[i]->parent_count; p++)
            if (search->commits[i]->parents[p] == commit)
                chance += belief_mass_at(self, self->lead, i);
    return chance;
}

/* The commit to run between the two visits of a culprit. */
static size_t control_for(const view *seen, size_t culprit) {
    const forge_commit *commit = seen->book->search->commits[culprit];
    return commit->parent_count == 0 || view_is_closed(seen, commit->parents[0])
               ? 0
               : commit->parents[0];
}

/* The probability that the culprit is a commit whose retrial is waiting for a run of this one,
 * on a new build or else on the present one. */
static double chance_of_retrial(const belief *self, size_t commit, bool anew) {
    const view *seen = &self->seen;
    double chance = 0;
    for (size_t s = 0; s < seen->site_count; s++) {
        size_t suspect = ledger_site(seen->book, s)->commit;
        if (seen->runs_at[s] == 0 || (suspect != commit && control_for(seen, suspect) != commit))
            continue;
        retrial lacks = retrial_of_culprit(seen, suspect);
        bool ready = !lacks.control && (lacks.visit ? anew : lacks.runs > 0);
        if (suspect == commit ? ready : lacks.control)
            chance += belief_mass_at(self, self->lead, suspect);
    }
    return chance;
}

double worth_of_doubling(const belief *self, double build_cost, size_t commit) {
    if (!retrial_of_culprit(&self->seen, commit).visit || view_is_closed(&self->seen, commit))
        return 0;
    return belief_mass_at(self, self->lead, commit) / (build_cost + 1);
}

double worth_of_building(const belief *self, double build_cost, size_t commit) {
    size_t known = view_runs_at(&self->seen, commit);
    bool hunting = self->quarries[self->lead].total >= WORTH_HUNTING;
    if (known == 0 && !hunting)
        return 0;
    double saved = 0;
    if (hunting && belief_runs_lacking(self, commit, false) > 0)
        saved = chance_of_witness(self, commit);
    else if (hunting && belief_runs_lacking(self, commit, true) > 0)
        saved = belief_mass_at(self, self->lead, commit);
    if (hunting)
        saved = fmax(saved, chance_of_retrial(self, commit, true));
    question asked = question_of(self, commit);
    double best = 0;
    for (size_t runs = 1; runs <= MOST_RUNS; runs *= 2) {
        double rate = (question_information(&asked, runs) + saved) / (build_cost + (double)runs);
        if (rate <= best)
            break;
        best = rate;
    }
    return best * belief_odds(self, commit);
}

/* How many more runs would make a site fit to be a witness. */
static double runs_to_confirm(const belief *self, size_t site_index, const question *asked) {
    bool looks_bad =
        contained_at_site(self, self->lead, site_index) > self->quarries[self->lead].total / 2;
    size_t commit = ledger_site(self->seen.book, site_index)->commit;
    retrial lacks = looks_bad ? retrial_of_culprit(&self->seen, commit) : (retrial){0};
    if (lacks.visit || lacks.control)
        return 0; /* It will be back in any case. */
    double runs = fmax(belief_runs_lacking(self, commit, looks_bad), lacks.runs);
    double allowed = WITNESS_DOUBT * fmax(1 - self->seen.book->search->confidence, 1e-12);
    /* No number of runs removes a doubt about the visit as a whole. */
    const quarry *lead = &self->quarries[self->lead];
    double bits = binary_entropy(contained_at_site(self, self->lead, site_index) / lead->total);
    if (question_information(asked, SETTLING_RUNS) < SETTLING_SHARE * bits)
        return runs;
    for (outlook o = 0; o < OUTLOOKS; o++) {
        const quarry *prey = &self->quarries[o];
        double bad = contained_at_site(self, o, site_index) / prey->total;
        double doubt = fmin(bad, 1 - bad);
        if (doubt > allowed)
            runs = fmax(runs, ceil(log(doubt / allowed) / prey->pace));
    }
    return runs;
}

static bool is_worth_confirming(const belief *self, double build_cost, size_t site_index,
                                const question *asked) {
    const site *place = ledger_site(self->seen.book, site_index);
    double runs = runs_to_confirm(self, site_index, asked);
    if (runs == 0)
        return false;
    /* A deterministic test is promised hardly more builds than plain halving takes. */
    if (place->streak < STEADY_RUNS && view_is_steady(&self->seen))
        return true;
    /* A visit that has gone on for long without settling it is not likely to. */
    double price = runs + (double)place->streak / 3;
    return price <= chance_of_witness(self, place->commit) * build_cost;
}

double worth_of_staying(const belief *self, double build_cost, size_t site_index) {
    const quarry *prey = &self->quarries[self->lead];
    const site *place = ledger_site(self->seen.book, site_index);
    if (self->seen.closed[site_index])
        return 0;
    if (self->seen.pending[site_index])
        return INFINITY;
    if (self->seen.runs_at[site_index] == 0)
        return prey->total >= WORTH_HUNTING ? INFINITY : 0;
    /* A retrial that only waits for runs on this build is finished first. */
    if (chance_of_retrial(self, place->commit, false) > prey->total / 2 &&
        prey->total >= WORTH_HUNTING)
        return INFINITY;
    question asked = question_of(self, place->commit);
    if (prey->total >= WORTH_HUNTING && is_worth_confirming(self, build_cost, site_index, &asked))
        return INFINITY;
    return STAYING_POWER * question_information(&asked, 1);
}

double worth_remaining(const belief *self) {
    double total = self->quarries[self->lead].total;
    if (total < WORTH_HUNTING)
        return 0;
    g_autofree double *mass = commit_masses(self, 0);
    double bits = 0;
    for (size_t i = 0; i < self->seen.book->search->commit_count; i++)
        if (mass[i] > 0)
            bits -= mass[i] / total * log2(mass[i] / total);
    return bits;
}
