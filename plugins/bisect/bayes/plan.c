#include "plan.h"

#include "ends.h"
#include "worth.h"

#include <math.h>

/* Even a build that takes no time is worth a few runs: it disturbs the machine and the tree. */
static const double LEAST_BUILD_COST = 5;

static void report_progress(const planner *self) {
    double suspects = 0;
    double builds = 0;
    double tests = 0;
    for (size_t i = 0; i < self->hunts->len; i++) {
        double bits = worth_remaining(self->hunts->pdata[i]);
        suspects += bits > 0 ? exp2(bits) : 0;
        builds += bits;
        tests = fmax(tests, worth_runs_per_build(self->hunts->pdata[i]));
    }
    const forge_search *search = self->book->search;
    suspects = CLAMP(round(suspects), 1, (double)(search->commit_count - search->first_suspect));
    self->turn->progress(self->turn, (size_t)suspects, builds + 1, (builds + 1) * (tests + 1));
}

static size_t count_picks(const GArray *picks, size_t commit) {
    size_t count = 0;
    for (size_t i = 0; i < picks->len; i++)
        count += g_array_index(picks, size_t, i) == commit;
    return count;
}

static bool is_taken(const planner *self, const GArray *picks, size_t commit) {
    return count_picks(picks, commit) > 0 || planner_is_built(self, commit);
}

/* The commit without runs that a quick survey finds most worth building, or NOWHERE. */
static size_t survey(const planner *self, const GArray *picks) {
    size_t count = self->book->search->commit_count;
    g_autofree double *scores = g_new0(double, count);
    for (size_t i = 0; i < self->hunts->len; i++)
        worth_survey(self->hunts->pdata[i], self->build_cost, picks, scores);
    size_t best = NOWHERE;
    double top = 0;
    for (size_t i = 0; i < count; i++) {
        if (scores[i] > top && !is_taken(self, picks, i)) {
            best = i;
            top = scores[i];
        }
    }
    return best;
}

/* A second request for a commit goes to another worker, which makes it a second visit. */
static double worth_of_picking(const planner *self, const GArray *picks, size_t commit) {
    size_t picked = count_picks(picks, commit);
    bool taken = is_taken(self, picks, commit);
    if (taken && (picked > 1 || picks->len + 2 - picked > self->turn->width))
        return 0;
    double worth = 0;
    for (size_t i = 0; i < self->hunts->len; i++)
        worth += (taken ? worth_of_doubling : worth_of_building)(self->hunts->pdata[i],
                                                                 self->build_cost, commit);
    return worth;
}

/* Adds the commit most worth building to `picks`, if there is one, and returns its worth. */
static double pick_build(const planner *self, GArray *picks) {
    size_t best = NOWHERE;
    double top = 0;
    size_t sites = self->book->sites->len;
    for (size_t i = 0; i <= sites + picks->len; i++) {
        size_t commit = i < sites    ? ledger_site(self->book, i)->commit
                        : i == sites ? survey(self, picks)
                                     : g_array_index(picks, size_t, i - sites - 1);
        double worth = commit == NOWHERE ? 0 : worth_of_picking(self, picks, commit);
        if (worth > top) {
            best = commit;
            top = worth;
        }
    }
    if (best == NOWHERE)
        return 0;
    if (planner_is_built(self, best) && count_picks(picks, best) == 0)
        g_array_append_val(picks, best);
    g_array_append_val(picks, best);
    return top;
}

/* Asks for more runs on each build where they are worth more than `rival`. */
static bool stay(planner *self, double rival) {
    size_t asked = 0;
    for (size_t i = 0; i < self->turn->built_count && asked < self->turn->width; i++) {
        size_t commit = self->turn->built[i];
        size_t index = self->book->site_of[commit];
        double worth = 0;
        for (size_t h = 0; h < self->hunts->len && index != NOWHERE; h++)
            worth += worth_of_staying(self->hunts->pdata[h], self->build_cost, index);
        if (worth > rival) {
            planner_ask(self, commit, 1 + ledger_site(self->book, index)->streak / 8);
            asked++;
        }
    }
    return asked > 0;
}

static void build(planner *self, GArray *picks) {
    for (size_t i = 1; i < self->turn->width && picks->len < self->turn->width; i++)
        pick_build(self, picks);
    /* Alone, a build is judged run by run. Side by side, the others would wait for that. */
    size_t runs = 1;
    for (size_t i = 0; i < self->hunts->len && picks->len > 1; i++)
        runs = MAX(runs, (size_t)worth_runs_per_build(self->hunts->pdata[i]));
    for (size_t i = 0; i < picks->len; i++)
        planner_ask(self, g_array_index(picks, size_t, i), runs);
}

/* While the good end is built, idle workers start on the commits that the priors favour. */
static void measure_end(planner *self, size_t end) {
    const forge_search *search = self->book->search;
    g_autoptr(GArray) picks = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_array_append_val(picks, end);
    size_t runs = 1;
    if (self->turn->width > 1 && ledger_site(self->book, GOOD_SITE)->tries == 0 && end == 0) {
        for (size_t s = 0; s < search->series_count; s++)
            if (self->beliefs[s].stage == UNMEASURED)
                g_ptr_array_add(self->hunts, (void *)&self->beliefs[s]);
        for (size_t pick = 0;
             picks->len < self->turn->width && (pick = survey(self, picks)) != NOWHERE;)
            g_array_append_val(picks, pick);
        runs = MIN(ledger_site(self->book, BAD_SITE)->tries, (size_t)self->build_cost);
    }
    for (size_t i = 0; i < picks->len; i++)
        planner_ask(self, g_array_index(picks, size_t, i), MAX(runs, 1));
}

bool plan_probes(const belief *beliefs, forge_turn *turn, size_t allowance) {
    const ledger *book = beliefs[0].seen.book;
    g_autoptr(GPtrArray) hunts = g_ptr_array_new();
    for (size_t s = 0; s < book->search->series_count; s++)
        if (beliefs[s].stage == HUNTING)
            g_ptr_array_add(hunts, (void *)&beliefs[s]);
    /* Where runs are scarce, no one build may take many of them, however dear it was. */
    double cost = fmin(turn->build_cost, (double)(allowance + book->runs->len) / 8);
    planner self = {beliefs, book, turn, allowance, fmax(cost, LEAST_BUILD_COST), hunts};
    size_t end = ends_unmeasured(&self);
    if (end != NOWHERE) {
        measure_end(&self, end);
        return true;
    }
    if (hunts->len == 0)
        return ends_double_check(&self);
    if (turn->progress)
        report_progress(&self);
    g_autoptr(GArray) picks = g_array_new(FALSE, FALSE, sizeof(size_t));
    if (stay(&self, pick_build(&self, picks)))
        return true;
    build(&self, picks);
    return picks->len > 0;
}
