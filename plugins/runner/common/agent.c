#include "agent.h"

#include <string.h>

extern const char agent_script[];

enum { TICK_MS = 50, LAST_WORDS_BYTES = 2048, MISSED_BEATS = 6 };
/* Quoted once more, this fits into a variable, and into a socket that nobody reads yet. */
enum { FIRST_REQUEST_BYTES = 16 * 1024 };
enum { LEAST_TAG = 1 << 30, BEYOND_TAGS = G_MAXINT32 };
/* Seconds: between looks for an interruption, for the agent to end its processes, for the link to
 * follow it, and for a link that is lost to say why. */
static const double LOOK_EVERY = 0.3, ENDING = 15, LEAVING = 10, COMPLAINING = 1;
static const Audience nobody = {0};

static double clock_seconds(void) {
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

guint agent_new_tag(void) {
    GRand *source = g_rand_new();
    guint tag = (guint)g_rand_int_range(source, LEAST_TAG, BEYOND_TAGS);
    g_rand_free(source);
    return tag;
}

/* How much of the stream is surely output. Sets *whole if a complete message follows that. */
static size_t output_length(const Agent *agent, const GString *unread, gboolean *whole) {
    size_t size = strlen(agent->marker);
    const char *end = unread->str + unread->len;
    const char *found = memmem(unread->str, unread->len, agent->marker, size);
    *whole = found && memchr(found, '\n', (size_t)(end - found));
    for (size_t part = MIN(size - 1, unread->len); !found && part; part--)
        found = memcmp(end - part, agent->marker, part) == 0 ? end - part : NULL;
    return (size_t)((found ? found : end) - unread->str);
}

static void pass_on(Agent *agent, const Audience *audience, int index, size_t length) {
    GString *unread = agent->unread[index];
    if (length && audience->output)
        audience->output(audience->user, index ? FORGE_STDERR : FORGE_STDOUT, unread->str, length);
    if (index) {
        GString *last = g_string_append_len(agent->last_words, unread->str, (gssize)length);
        g_string_erase(last, 0, (gssize)(last->len - MIN(last->len, LAST_WORDS_BYTES)));
    }
    g_string_erase(unread, 0, (gssize)length);
}

/* A message counts once both streams have come up to it, so all output before it has arrived. */
static gboolean take_message(Agent *agent, const Audience *audience) {
    gboolean whole[2];
    for (int i = 0; i < 2; i++)
        pass_on(agent, audience, i, output_length(agent, agent->unread[i], &whole[i]));
    if (!whole[0] || !whole[1])
        return FALSE;
    const char *words = agent->unread[0]->str + strlen(agent->marker);
    g_free(agent->message);
    agent->message = g_strndup(words, strcspn(words, "\n"));
    for (int i = 0; i < 2; i++)
        g_string_erase(agent->unread[i], 0, (gssize)strcspn(agent->unread[i]->str, "\n") + 1);
    return TRUE;
}

Heard agent_hear(Agent *agent, const Audience *audience, int milliseconds) {
    const int *outputs = agent->link->outputs;
    audience = audience ? audience : &nobody;
    if (take_message(agent, audience))
        return HEARD_MESSAGE;
    if ((outputs[0] >= 0 || outputs[1] >= 0) &&
        link_read(agent->link, agent->unread, milliseconds) && take_message(agent, audience))
        return HEARD_MESSAGE;
    /* One stream may end while the other still has its half of a message on the way. */
    return outputs[0] < 0 && (outputs[1] < 0 || !agent->unread[0]->len) ? HEARD_END : HEARD_NOTHING;
}

static Heard await_until(Agent *agent, const Audience *audience, double seconds) {
    double start = clock_seconds(), looked = start;
    for (;;) {
        Heard heard = agent_hear(agent, audience, TICK_MS);
        double now = clock_seconds();
        if (heard != HEARD_NOTHING || (seconds > 0 && now - start > seconds))
            return heard;
        if (audience && audience->should_stop) {
            if (audience->should_stop(audience->user))
                return heard;
        } else if (now - looked > LOOK_EVERY) {
            if (remote_is_interrupted(agent->ctx))
                return heard;
            looked = now;
        }
    }
}

Heard agent_await(Agent *agent, const Audience *audience) {
    return await_until(agent, audience, 0);
}

const char *agent_said(const Agent *agent, const char *word) {
    const char *rest = g_str_has_prefix(agent->message, word) ? agent->message + strlen(word) : "?";
    return *rest == ' ' ? rest + 1 : *rest ? NULL : rest;
}

static char *complaint_of(Agent *agent) {
    for (double end = clock_seconds() + COMPLAINING;
         agent->link->outputs[1] >= 0 && clock_seconds() < end;)
        agent_hear(agent, NULL, TICK_MS);
    return remote_complaint(agent->last_words);
}

gboolean agent_fail_lost(Agent *agent, GError **error) {
    agent->mute = TRUE;
    g_autofree char *complaint = complaint_of(agent);
    /* As slurmstepd words it. */
    return strstr(agent->last_words->str, " CANCELLED AT ")
               ? unavailable(error, "%s was cancelled%s", agent->where, complaint)
               : unavailable(error, "lost the connection to %s%s", agent->where, complaint);
}

void agent_send(Agent *agent, const GString *request) {
    g_autofree char *framed = g_strdup_printf("%zu\n%s\n", request->len + 1, request->str);
    g_string_truncate(agent->last_words, 0);
    link_write(agent->link, framed, strlen(framed));
}

gboolean agent_ask_for(Agent *agent, const GString *request, const Audience *audience,
                       GError **error) {
    agent_send(agent, request);
    Heard heard = agent_await(agent, audience);
    agent->mute = heard != HEARD_MESSAGE;
    if (agent->mute)
        return heard == HEARD_END ? agent_fail_lost(agent, error)
                                  : unavailable(error, "interrupted");
    if (agent_said(agent, "unfit"))
        return unavailable(error, "%s lacks %s", agent->where, agent_said(agent, "unfit"));
    const char *failure = agent_said(agent, "failed");
    g_autofree char *complaint = failure ? remote_complaint(agent->last_words) : NULL;
    return !failure || unavailable(error, "on %s: %s%s", agent->where, failure, complaint);
}

static void collect(void *user, forge_stream stream, const char *data, size_t length) {
    if (stream == FORGE_STDOUT && user)
        g_string_append_len(user, data, (gssize)length);
}

gboolean agent_ask(Agent *agent, const GString *request, GString *out, GError **error) {
    return agent_ask_for(agent, request, &(Audience){out, collect, NULL}, error);
}

/* The script goes by standard input, as all else does, so nothing of it is on a command line. With
 * a first request it goes in the environment too, which srun delivers some milliseconds sooner. */
static Link *start(const AgentPlan *plan, const char *token, const GString *first, GError **error) {
    g_autoptr(GString) script = g_string_new(agent_script);
    g_string_append_printf(script, "%sforge_serve %s %u %u",
                           plan->more_script ? plan->more_script : "", token, plan->tag,
                           plan->heartbeat * MISSED_BEATS);
    request_add(script, first ? first->str : "");
    g_string_append_c(script, '\n');
    const char *quote = plan->through_shell ? "'" : "";
    g_autofree char *reader = g_strdup_printf(
        "%sforge_copy=${FORGE_AGENT:+%zu}; [[ $forge_copy ]] || read -rN %zu FORGE_AGENT && "
        "eval \"$FORGE_AGENT\"%s",
        quote, script->len, script->len, quote);
    g_autoptr(GPtrArray) argv = words_new();
    words_add(argv, plan->route);
    words_add(argv, WORDS("bash", "--norc", "-c", reader));
    g_auto(GStrv) env =
        g_environ_setenv(g_get_environ(), "FORGE_AGENT", first ? script->str : "", TRUE);
    for (const char *const *name = plan->unset; *name; name++)
        env = g_environ_unsetenv(env, *name);
    Link *link = link_start(words_view(argv), env, plan->scrap, error);
    if (link)
        link_write(link, script->str, script->len);
    return link;
}

static gboolean greet(Agent *agent, const AgentPlan *plan, const Audience *audience,
                      GError **error) {
    double start = clock_seconds();
    /* What login scripts print is nobody's output. */
    Audience deaf = audience ? (Audience){audience->user, NULL, audience->should_stop} : nobody;
    Heard heard = await_until(agent, &deaf, plan->timeout);
    if (heard == HEARD_NOTHING && (plan->timeout <= 0 || clock_seconds() - start < plan->timeout)) {
        remote_error(error, audience ? FORGE_DONE : FORGE_UNAVAILABLE, "interrupted");
        return FALSE;
    }
    if (heard != HEARD_MESSAGE) {
        g_autofree char *complaint = complaint_of(agent);
        return unavailable(error, "%s %s%s",
                           heard == HEARD_END ? "could not start on" : "no answer from",
                           agent->where, complaint);
    }
    const char *hello = agent_said(agent, "hello");
    if (!hello || !strchr(hello, ' '))
        return unavailable(error, "%s lacks %s", agent->where,
                           agent_said(agent, "unfit") ? agent_said(agent, "unfit")
                                                      : "a sound bash");
    agent->job = g_strndup(hello, strcspn(hello, " "));
    agent->node = g_utf8_make_valid(strchr(hello, ' ') + 1, -1);
    agent->mute = FALSE;
    link_keep_alive(agent->link, "11\nforge_beat\n", plan->heartbeat);
    return TRUE;
}

Agent *agent_open(forge_context *ctx, const AgentPlan *plan, const Audience *audience,
                  GError **error) {
    g_autofree char *token = remote_random_id();
    const GString *first = plan->first_request && plan->first_request->len < FIRST_REQUEST_BYTES
                               ? plan->first_request
                               : NULL;
    Link *link = start(plan, token, first, error);
    if (!link)
        return NULL;
    g_autoptr(Agent) agent = g_new(Agent, 1);
    *agent = (Agent){.ctx = ctx,
                     .link = link,
                     .where = g_strdup(plan->where),
                     .marker = g_strconcat("\036", token, NULL),
                     .unread = {g_string_new(NULL), g_string_new(NULL)},
                     .last_words = g_string_new(NULL),
                     .message = g_strdup(""),
                     .heartbeat = plan->heartbeat,
                     .idle = !first,
                     .mute = TRUE};
    return greet(agent, plan, audience, error) ? g_steal_pointer(&agent) : NULL;
}

gboolean agent_finish(Agent *agent, const Audience *audience) {
    if (agent->mute || agent->link->input < 0)
        return agent->clean;
    if (agent->idle) {
        g_autoptr(GString) request = g_string_new("forge_quit");
        agent_send(agent, request);
    }
    link_close_input(agent->link);
    Heard heard = HEARD_NOTHING;
    for (double end = clock_seconds() + ENDING + agent->heartbeat;
         !agent->clean && heard != HEARD_END && clock_seconds() < end;) {
        heard = agent_hear(agent, audience, TICK_MS);
        agent->clean = heard == HEARD_MESSAGE && agent_said(agent, "bye");
    }
    return agent->clean;
}

void agent_free(Agent *agent) {
    link_end(agent->link, agent_finish(agent, NULL) ? LEAVING : 0);
    g_string_free(agent->unread[0], TRUE);
    g_string_free(agent->unread[1], TRUE);
    g_string_free(agent->last_words, TRUE);
    g_free(agent->where);
    g_free(agent->marker);
    g_free(agent->job);
    g_free(agent->node);
    g_free(agent->message);
    g_free(agent);
}
