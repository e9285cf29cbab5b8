#include "prior.h"

#include <glib.h>

/* Each share is spread over the commits with that hint or a stronger one, so a stronger hint is
 * never less likely. Wrong hints cost two or three builds. Measurements trust them less, since the
 * second visit to a culprit costs more where it has no hint. */
static const double MEASURED_SHARES[] = {[FORGE_HINT_NAMED] = 0.65,
                                         [FORGE_HINT_SHARED] = 0.09,
                                         [FORGE_HINT_NONE] = 0.25,
                                         [FORGE_HINT_DOCS] = 0.01};
static const double PASS_FAIL_SHARES[] = {[FORGE_HINT_NAMED] = 0.68,
                                          [FORGE_HINT_SHARED] = 0.185,
                                          [FORGE_HINT_NONE] = 0.125,
                                          [FORGE_HINT_DOCS] = 0.01};

float *prior_make(const forge_search *search, size_t series) {
    size_t count = search->commit_count;
    g_autofree guint8 *hints = g_new(guint8, count);
    double members[FORGE_HINT_DOCS + 1] = {0};
    for (size_t i = 1; i < count; i++) {
        /* The commits before the suspects are presumed good, so they come last. */
        forge_hint hint =
            i < search->first_suspect ? FORGE_HINT_DOCS : search->hint(search, i, series);
        hints[i] = (guint8)CLAMP(hint, FORGE_HINT_NAMED, FORGE_HINT_DOCS);
        for (size_t weaker = hints[i]; weaker <= FORGE_HINT_DOCS; weaker++)
            members[weaker]++;
    }
    const double *shares = search->pass_fail ? PASS_FAIL_SHARES : MEASURED_SHARES;
    double weights[FORGE_HINT_DOCS + 2] = {0};
    double total = 0;
    for (size_t hint = FORGE_HINT_DOCS; hint >= FORGE_HINT_NAMED && members[hint] > 0; hint--) {
        weights[hint] = weights[hint + 1] + shares[hint] / members[hint];
        total += shares[hint];
    }
    float *prior = g_new0(float, count);
    for (size_t i = 1; i < count; i++)
        prior[i] = (float)(weights[hints[i]] / total);
    prior_apply_stored(search, series, prior);
    return prior;
}
