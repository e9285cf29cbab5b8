#include "ends.h"

#include <math.h>

enum { RUNS_TO_CLEAR = 12 };

/* Whether the bad end needs another run before its build is given up for the good end's. Every
 * later probe is judged against it, which no single probe's worth shows. */
static bool bad_end_is_vague(const planner *self) {
    const forge_search *search = self->book->search;
    double tries = (double)ledger_site(self->book, BAD_SITE)->tries;
    if (search->exact || tries >= (double)self->allowance)
        return false;
    bool binary = sample_is_binary(search);
    double failures = 0;
    bool noisy = false;
    for (const belief *one = self->beliefs; one < self->beliefs + search->series_count; one++) {
        const sample *runs = &one->seen.sample;
        failures = fmax(failures, one->seen.failures_at[BAD_SITE]);
        noisy |= runs->noise / sqrt(tries) > runs->scale.bar / 2.5;
    }
    /* This many passes rule out a failure rate of the size to report. */
    if (search->pass_fail && failures == 0)
        return pow(1 - CLAMP(search->regression, 0.01, 0.5), tries) > 1 - search->confidence;
    return tries < 1.5 * self->build_cost &&
           (binary ? failures < LEAST_FAILURES : tries < 2 || noisy);
}

size_t ends_unmeasured(const planner *self) {
    const forge_search *search = self->book->search;
    size_t bad = search->commit_count - 1;
    if (ledger_site(self->book, GOOD_SITE)->tries == 0 && bad_end_is_vague(self))
        return bad;
    size_t end = NOWHERE;
    for (const belief *one = self->beliefs; one < self->beliefs + search->series_count; one++) {
        for (size_t s = GOOD_SITE; s <= BAD_SITE && one->stage == UNMEASURED; s++) {
            size_t commit = ledger_site(self->book, s)->commit;
            if (one->seen.runs_at[s] == 0 && (end == NOWHERE || planner_is_built(self, commit)))
                end = commit;
        }
    }
    return end;
}

static void revisit(planner *self, const view *seen) {
    size_t end = retrial_of_ends(seen);
    size_t commit = ledger_site(self->book, end)->commit;
    /* A lone worker has to leave a commit before it can come back. Of several, a first request
     * keeps the one that has it busy, so that a second goes to another. */
    if (planner_is_built(self, commit) && self->turn->width == 1)
        commit = ledger_site(self->book, end == GOOD_SITE ? BAD_SITE : GOOD_SITE)->commit;
    else if (planner_is_built(self, commit))
        planner_ask(self, commit, 1);
    planner_ask(self, commit, (size_t)retrial_runs(seen));
}

bool ends_double_check(planner *self) {
    const ledger *book = self->book;
    bool cleared = false;
    for (const belief *one = self->beliefs; one < self->beliefs + book->search->series_count;
         one++) {
        if (one->stage == UNCONFIRMED) {
            revisit(self, &one->seen);
            return true;
        }
        cleared |= one->stage == UNCHANGED;
    }
    if (!cleared || book->search->exact || book->runs->len >= RUNS_TO_CLEAR)
        return false;
    const run *last = ledger_run(book, book->runs->len - 1);
    planner_ask(self, ledger_site(book, last->values ? last->site : GOOD_SITE)->commit, 1);
    return true;
}
