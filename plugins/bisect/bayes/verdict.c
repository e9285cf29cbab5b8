#include "verdict.h"

#include "estimate.h"

#include <math.h>

typedef struct suspect {
    size_t commit;
    double chance;
} suspect;

/* How many series ended in each way. */
typedef struct census {
    size_t proven, hidden, unlocated, gradual, doubtful, unmeasured, always_bad, no_baseline;
} census;

static const finding *finding_at(const belief *self, size_t index) {
    return &g_array_index(self->findings, finding, index);
}

static size_t count_findings(const belief *self, finding_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < self->findings->len; i++)
        count += finding_at(self, i)->kind == kind;
    return count;
}

bool verdict_is_older_fault(const belief *beliefs) {
    for (size_t s = 0; s < beliefs[0].seen.book->search->series_count; s++)
        if (count_findings(&beliefs[s], OLDER) > 0)
            return true;
    return false;
}

static void report_culprit(const belief *self, const finding *found, forge_turn *turn) {
    const view *seen = &self->seen;
    size_t top = seen->cells[found->cell].top;
    const forge_commit *commit = seen->book->search->commits[top];
    size_t parent = 0;
    for (size_t p = commit->parent_count; p-- > 0;)
        if (view_runs_at(seen, commit->parents[p]) > 0)
            parent = commit->parents[p];
    forge_culprit culprit = {.size = sizeof culprit,
                             .commit = top,
                             .series = seen->series,
                             .confidence = found->confidence,
                             .before = estimate_at(self, parent),
                             .after = estimate_at(self, top)};
    turn->culprit(turn, &culprit);
}

static bool is_always_bad(const belief *self) {
    return self->stage == UNCHANGED && sample_is_binary(self->seen.book->search) &&
           view_failure_rate(&self->seen, GOOD_SITE) >= 0.5 &&
           view_failure_rate(&self->seen, BAD_SITE) >= 0.5;
}

static bool is_unlocated(const belief *self) {
    return self->stage == HUNTING && self->quarries[self->lead].total >= 0.5;
}

static void count_series(const belief *self, census *sum) {
    sum->proven += count_findings(self, PROVEN);
    sum->hidden += count_findings(self, HIDDEN);
    sum->unlocated += is_unlocated(self);
    sum->gradual += self->stage == EXPLAINED && self->findings->len == 0;
    sum->doubtful += self->stage == HUNTING;
    sum->unmeasured += self->stage == UNMEASURED || self->stage == UNCONFIRMED;
    sum->always_bad += is_always_bad(self);
    sum->no_baseline += self->stage == NO_BASELINE;
}

static int likeliest_first(const void *left, const void *right) {
    const suspect *a = left;
    const suspect *b = right;
    if (a->chance != b->chance)
        return a->chance < b->chance ? 1 : -1;
    return (a->commit < b->commit) - (a->commit > b->commit);
}

static GArray *new_suspects(const forge_search *search) {
    GArray *suspects = g_array_new(FALSE, FALSE, sizeof(suspect));
    for (size_t i = search->first_suspect; i < search->commit_count; i++)
        g_array_append_vals(suspects, &(suspect){i, 0}, 1);
    return suspects;
}

/* Raises `chances` for the fewest commits that hold the quarry with the wanted confidence. */
static void add_quarry(const belief *self, double *chances) {
    const forge_search *search = self->seen.book->search;
    g_autoptr(GArray) suspects = new_suspects(search);
    suspect *all = &g_array_index(suspects, suspect, 0);
    double total = 0;
    for (size_t i = 0; i < suspects->len; i++)
        total += all[i].chance = belief_mass_at(self, GUIDED, all[i].commit) +
                                 belief_mass_at(self, NEUTRAL, all[i].commit);
    g_array_sort(suspects, likeliest_first);
    double covered = 0;
    for (size_t i = 0; i < suspects->len && covered < search->confidence * total; i++) {
        covered += all[i].chance;
        chances[all[i].commit] += all[i].chance;
    }
}

static void add_hidden(const belief *self, const finding *found, double *chances) {
    const cell *home = &self->seen.cells[found->cell];
    for (size_t i = 1; i <= home->top; i++)
        if (view_cell_of(&self->seen, i) == found->cell)
            chances[i] += self->prior ? self->prior[i] / self->cell_prior[found->cell] : 1;
}

static void report_candidates(const belief *beliefs, bool doubts_too, forge_turn *turn) {
    const forge_search *search = beliefs[0].seen.book->search;
    g_autofree double *chances = g_new0(double, search->commit_count);
    for (const belief *self = beliefs; self < beliefs + search->series_count; self++) {
        if (is_unlocated(self) || (doubts_too && self->quarries[GUIDED].mass))
            add_quarry(self, chances);
        for (size_t i = 0; i < self->findings->len; i++)
            if (finding_at(self, i)->kind == HIDDEN)
                add_hidden(self, finding_at(self, i), chances);
    }
    g_autoptr(GArray) suspects = new_suspects(search);
    suspect *all = &g_array_index(suspects, suspect, 0);
    for (size_t i = 0; i < suspects->len; i++)
        all[i].chance = chances[all[i].commit];
    g_array_sort(suspects, likeliest_first);
    for (size_t i = 0; i < suspects->len && all[i].chance > 0; i++)
        turn->candidate(turn, all[i].commit);
}

static void conclude(const census *sum, const forge_search *search, forge_turn *turn) {
    if (sum->unlocated > 0)
        turn->conclude(turn, FORGE_UNDECIDED, "The budget ran out before a culprit was proven.");
    else if (sum->hidden > 0)
        turn->conclude(turn, FORGE_AMBIGUOUS, "Commits that cannot be tested hide the culprit.");
    else if (sum->gradual > 0)
        turn->conclude(turn, FORGE_UNDECIDED,
                       "The bad end is worse, but no single commit accounts for it.");
    else if (sum->proven > 0)
        turn->conclude(turn, FORGE_FOUND,
                       sum->doubtful > 0
                           ? "The budget ran out before further regressions were ruled out."
                           : NULL);
    else if (sum->doubtful + sum->unmeasured > 0)
        turn->conclude(turn, FORGE_UNDECIDED,
                       "The budget ran out before the two ends could be told apart.");
    else if (sum->no_baseline == search->series_count)
        turn->conclude(turn, FORGE_UNDECIDED, "The good end gives no result to compare with.");
    else if (sum->always_bad > 0)
        turn->conclude(turn, FORGE_GOOD_IS_BAD,
                       search->pass_fail ? "The good end fails too."
                                         : "The good end is past the threshold too.");
    else
        turn->conclude(turn, FORGE_NO_REGRESSION, NULL);
}

void verdict_deliver(forge_context *ctx, const belief *beliefs, forge_turn *turn) {
    const forge_search *search = beliefs[0].seen.book->search;
    census sum = {0};
    for (const belief *self = beliefs; self < beliefs + search->series_count; self++) {
        count_series(self, &sum);
        for (size_t i = 0; i < self->findings->len; i++)
            if (finding_at(self, i)->kind == PROVEN)
                report_culprit(self, finding_at(self, i), turn);
        if (self->stage == NO_BASELINE)
            ctx->note(ctx, "%s has no result at the good end and was left out",
                      search->series[self->seen.series]);
    }
    if (verdict_is_older_fault(beliefs)) {
        turn->conclude(turn, FORGE_OLDER_FAULT, "A branch forks from a commit that is bad.");
        return;
    }
    report_candidates(beliefs, sum.proven + sum.hidden + sum.unlocated == 0, turn);
    conclude(&sum, search, turn);
}
