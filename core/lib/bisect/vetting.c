#include "bisect/vetting.h"

#include "base/error.h"
#include "base/list.h"
#include "bisect/round.h"

/* A sound seat seldom gets so many bad commits in a row, and a flaky good end seldom fails so
 * often. */
enum { SUSPICIOUS_VISITS = 4, TRIAL_RUNS = 8 };

static const Task *judged_task(const Prober *prober) {
    return prober->test.task ? prober->test.task : prober->build;
}

static gboolean seats_differ(const Prober *prober) {
    const Task *tasks[] = {prober->build, prober->test.task};
    for (size_t i = 0; i < G_N_ELEMENTS(tasks); i++) {
        const Place *first = tasks[i] ? engine_main_place(prober->engine, tasks[i], NULL) : NULL;
        const Place *second =
            first ? engine_main_place(prober_seat(prober, 1)->engine, tasks[i], NULL) : NULL;
        if (second && g_strcmp0(first->board, second->board) != 0)
            return TRUE;
    }
    return prober->engine->config->devices.ids->len > 1;
}

static gboolean is_suspect(const Seat *seat, gboolean over) {
    return !seat->vetted && seat->failed_visits >= (over ? 1 : SUSPICIOUS_VISITS);
}

/* Whether the seats that are in no doubt pass the commit more often than not. */
static gboolean passes_elsewhere(const Prober *prober, const char *commit) {
    int lead = 0;
    EACH (Probe, probe, prober->probes)
        if (g_str_equal(probe->commit, commit) &&
            !(probe->worker && prober_seat(prober, probe->worker - 1)->failed_visits))
            lead += probe->status == PROBE_PASSED ? 1 : -1;
    return lead > 0;
}

static const Probe *last_probe(const Prober *prober, const Seat *seat) {
    const Probe *last = NULL;
    EACH (Probe, probe, prober->probes)
        last = probe->worker == seat->engine->worker + 1 ? probe : last;
    return last;
}

/* Where other commits have built, it is more likely the files that those left than the machine. */
static gboolean has_failed_trial(const Prober *prober, const Seat *seat) {
    const Probe *last = last_probe(prober, seat);
    return last && last->status != PROBE_PASSED &&
           !(last->status == PROBE_UNTESTABLE && seat->last);
}

static gboolean condemn(Prober *prober, const Seat *seat, const char *good, GError **error) {
    const Place *place = engine_main_place(seat->engine, judged_task(prober), NULL);
    const char *card = seat->engine->device;
    /* Once it is mended, its failures must not be resumed. */
    prober_forget(prober);
    return fail(error, ERROR_BROKEN,
                "nothing passes on %s%s%s%s, not even the good end %.12s, which passes elsewhere; "
                "mend it, or leave it out of the config\nThere: %s",
                card ? "card " : "", card ? card : "", card ? " of " : "",
                place && place->board ? place->board : "its machine", good,
                last_probe(prober, seat)->failure);
}

gboolean vetting_run(Prober *prober, guint width, const char *good, gboolean over, GError **error) {
    gboolean any = FALSE;
    for (guint i = 0; i < width; i++)
        any |= is_suspect(prober_seat(prober, i), over);
    if (!any || width < 2 || !seats_differ(prober))
        return TRUE;
    gboolean proven = passes_elsewhere(prober, good);
    g_autofree Request *trials = g_new0(Request, width);
    for (guint i = 0; i < width; i++) {
        Seat *seat = prober_seat(prober, i);
        if (proven && !is_suspect(seat, over))
            continue;
        trials[i] = (Request){good, TRIAL_RUNS, "to check its machine", .until_pass = TRUE};
        seat->vetted = TRUE;
    }
    if (!round_play_seated(prober, width, trials, error))
        return FALSE;
    for (guint i = 0; i < width && passes_elsewhere(prober, good); i++)
        if (trials[i].runs && has_failed_trial(prober, prober_seat(prober, i)))
            return condemn(prober, prober_seat(prober, i), good, error);
    return TRUE;
}
