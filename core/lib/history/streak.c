#include "history/streak.h"

#include "base/list.h"

void streak_extend(Streak *streak, const cJSON *run, const char *commit, gboolean failed) {
    if (!streak->newest)
        *streak = (Streak){.newest = run, .failing = failed, .closed = !failed, .until = commit};
    if (streak->closed)
        return;
    if (failed) {
        streak->failures++;
        streak->since = commit;
    } else if (*commit && g_str_equal(commit, streak->since)) {
        streak->wavers = TRUE;
    } else {
        streak->good = *commit ? commit : NULL;
        streak->closed = TRUE;
    }
}

/* A pass of all operators speaks for each, but a pass of one does not speak for all. */
gboolean streak_speaks_for(const cJSON *run, const char *op) {
    const char *selector = json_text(run, "op", NULL);
    return g_strcmp0(selector, op) == 0 ||
           (record_succeeded(run) && (!selector || (op && json_get(json_get(run, "results"), op))));
}

Streak streak_of_test(const Track *track, const Health *health) {
    Streak streak = {0};
    EACH (StoredRun, run, track->runs)
        if (!streak.closed && streak_speaks_for(run->record, health->op))
            streak_extend(&streak, run->record, run->commit->id, !record_succeeded(run->record));
    return streak;
}
