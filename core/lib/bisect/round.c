#include "bisect/round.h"

#include "base/error.h"
#include "bisect/boards.h"

typedef struct {
    Prober *prober;
    Seat *seat;
    const Request *request; /* NULL if the seat sits this round out. */
    GThread *thread;
    GError *error;
} Hand;

void round_announce(const Prober *prober, guint visit, const char *commit, const char *detail) {
    const Engine *engine = prober->engine;
    g_autofree char *subject = git_subject(workspace_git(engine->workspace), commit);
    host_say(engine->host, SAY_INFO, "Probe %u: %.12s %s%s%s%s", visit, commit, subject,
             detail ? " (" : "", detail ? detail : "", detail ? ")" : "");
}

static gpointer play(gpointer data) {
    Hand *hand = data;
    const Request *request = hand->request;
    guint timeouts_left = request->until_pass ? 2 : 1;
    for (size_t run = 0; run < request->runs && timeouts_left; run++) {
        const Probe *probe = prober_run(hand->prober, hand->seat, request->commit, &hand->error);
        if (!probe || probe->status == PROBE_UNTESTABLE || !hand->seat->at ||
            (request->until_pass && probe->status == PROBE_PASSED))
            break;
        timeouts_left -= probe->status == PROBE_TIMED_OUT ? 1 : 0;
    }
    return NULL;
}

/* With `ready`, only a seat that has the commit built will do. */
static gboolean find_seat(Hand *hands, guint width, const Request *request, gboolean ready) {
    for (Hand *hand = hands; hand < hands + width; hand++)
        if (!hand->request && (!ready || g_strcmp0(hand->seat->at, request->commit) == 0)) {
            hand->request = request;
            return TRUE;
        }
    return FALSE;
}

static void deal(Hand *hands, guint width, const GArray *requests) {
    g_autofree gboolean *seated = g_new0(gboolean, requests->len);
    for (int ready = TRUE; ready >= FALSE; ready--)
        for (guint i = 0; i < requests->len; i++)
            seated[i] =
                seated[i] || find_seat(hands, width, &g_array_index(requests, Request, i), ready);
}

static gboolean play_all(Hand *hands, guint width, GError **error) {
    for (Hand *hand = hands; hand < hands + width; hand++) {
        if (!hand->request)
            continue;
        prober_head_for(hand->prober, hand->seat, hand->request->commit);
        if (!hand->seat->at)
            round_announce(hand->prober, hand->seat->visit, hand->request->commit,
                           hand->request->detail);
    }
    for (Hand *hand = hands + 1; hand < hands + width; hand++)
        hand->thread = hand->request ? g_thread_new("probe", play, hand) : NULL;
    if (hands->request)
        play(hands);
    g_autoptr(GError) first = NULL;
    for (Hand *hand = hands; hand < hands + width; hand++) {
        if (hand->thread)
            g_thread_join(hand->thread);
        if (!first)
            first = g_steal_pointer(&hand->error);
        g_clear_error(&hand->error);
    }
    return !first || fail_with(error, &first);
}

gboolean round_play_seated(Prober *prober, guint width, const Request *requests, GError **error) {
    g_autofree Hand *hands = g_new(Hand, width);
    for (guint i = 0; i < width; i++)
        hands[i] = (Hand){.prober = prober,
                          .seat = prober_seat(prober, i),
                          .request = requests[i].commit ? &requests[i] : NULL};
    return play_all(hands, width, error);
}

gboolean round_play(Prober *prober, guint width, const GArray *requests, GError **error) {
    g_autofree Hand *hands = g_new(Hand, width);
    for (guint i = 0; i < width; i++)
        hands[i] = (Hand){.prober = prober, .seat = prober_seat(prober, i)};
    deal(hands, width, requests);
    if (!play_all(hands, width, error))
        return FALSE;
    /* The strategy hears of a new machine's numbers only once their scale is known. */
    g_autofree Request *anchors = g_new(Request, width);
    for (guint i = 0; i < width; i++)
        anchors[i] = (Request){boards_anchor(prober, hands[i].seat), BOARD_RUNS,
                               .detail = "to compare its machine with the others"};
    return round_play_seated(prober, width, anchors, error);
}
