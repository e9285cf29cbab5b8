#include "crew.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    Crew *crew;
    const forge_command *command;
    gboolean started;
    char *refusal; /* Why it did not start, or NULL. */
} Run;

static void dismiss(const Crew *crew, Agent *agent) {
    agent_finish(agent, NULL);
    if (crew->dismiss)
        crew->dismiss(agent);
    agent_free(agent);
}

void crew_release(Crew *crew) {
    if (crew->current)
        dismiss(crew, g_steal_pointer(&crew->current));
}

void crew_settle(Crew *crew) {
    /* The newest first: under Slurm the oldest holds the allocation. */
    for (; crew->keepers; crew->keepers = g_slist_delete_link(crew->keepers, crew->keepers))
        dismiss(crew, crew->keepers->data);
    g_clear_pointer(&crew->loss, g_free);
}

Agent *crew_agent(Crew *crew, const Audience *audience, GError **error) {
    if (crew->current && agent_hear(crew->current, NULL, 0) == HEARD_END)
        crew->current->mute = TRUE;
    if (crew->current && crew->current->mute)
        crew_release(crew);
    if (!crew->current)
        crew->current = crew->open(crew->ctx, audience, error);
    return crew->current;
}

static void pass_background(void *user, G_GNUC_UNUSED forge_stream stream, const char *data,
                            size_t length) {
    const forge_command *command = ((Run *)user)->command;
    if (command->output)
        command->output(command->user, FORGE_BACKGROUND, data, length);
}

static void pass_output(void *user, forge_stream stream, const char *data, size_t length) {
    const Run *run = user;
    if (run->started && run->command->output)
        run->command->output(run->command->user, stream, data, length);
}

static void hear_keepers(Run *run) {
    enum { MOST_CHUNKS = 64 };
    for (GSList *item = run->crew->keepers; item; item = item->next) {
        Agent *keeper = item->data;
        for (int i = 0; i < MOST_CHUNKS && link_read(keeper->link, keeper->unread, 0); i++)
            ;
        if (agent_hear(keeper, &(Audience){run, pass_background, NULL}, 0) != HEARD_END ||
            run->crew->loss)
            continue;
        keeper->mute = TRUE;
        run->crew->loss = g_strdup(keeper->where);
    }
}

static int should_stop(void *user) {
    Run *run = user;
    hear_keepers(run);
    return run->crew->loss ||
           (run->command->should_stop && run->command->should_stop(run->command->user));
}

static void announce(const Run *run, forge_event event) {
    if (run->command->event)
        run->command->event(run->command->user, event);
}

static GString *request_for(const Crew *crew, const forge_command *command) {
    g_autofree char *count =
        g_strdup_printf("%u", command->env ? g_strv_length((char **)command->env) : 0);
    GString *request = request_new(WORDS("forge_run", command->input ? command->input : "",
                                         command->dir ? command->dir : "/", count));
    for (const char *const *change = command->env; change && *change; change++)
        request_add(request, *change);
    for (const char *const *word = command->argv; *word; word++)
        request_add(request, *word);
    return g_string_prepend(request, crew->prelude ? crew->prelude : "");
}

static gboolean read_refusal(Run *run, const Agent *agent, forge_exit *result, GError **error) {
    if (g_str_has_prefix(run->refusal, "variable "))
        return unavailable(error, "bash on %s cannot set the %s", agent->where, run->refusal);
    run->crew->no_folder = g_str_equal(run->refusal, "folder");
    result->how = FORGE_NOT_STARTED;
    result->code = g_str_equal(run->refusal, "denied") ? EACCES : ENOENT;
    return TRUE;
}

static gboolean read_ending(Run *run, Agent *agent, forge_exit *result, GError **error) {
    const char *signaled = agent_said(agent, "signaled");
    const char *numbers = signaled ? signaled : agent_said(agent, "exited");
    if (!numbers || (!run->started && !run->refusal))
        return agent_fail_lost(agent, error);
    char *rest = NULL;
    result->how = signaled ? FORGE_SIGNALED : FORGE_EXITED;
    result->code = (int)strtol(numbers, &rest, 10);
    agent->idle = g_str_equal(rest, " 0");
    return run->refusal
               ? read_refusal(run, agent, result, error)
               : !run->crew->confirm || run->crew->confirm(run->crew->ctx, agent, result, error);
}

/* A timeout that passed while the connection was silently dead is no timeout, so the agent must
 * answer. */
static gboolean stop(Agent *agent, const Audience *audience, forge_exit *result, GError **error) {
    result->how = FORGE_STOPPED;
    return agent_finish(agent, audience) || agent_fail_lost(agent, error);
}

static gboolean attend(Run *run, Agent *agent, const Audience *audience, forge_exit *result,
                       GError **error) {
    if (agent->idle)
        agent_send(agent, run->crew->request);
    agent->idle = FALSE;
    for (;;) {
        Heard heard = agent_await(agent, audience);
        if (heard != HEARD_MESSAGE)
            return heard == HEARD_END ? agent_fail_lost(agent, error)
                                      : stop(agent, audience, result, error);
        if (agent_said(agent, "started")) {
            run->started = TRUE;
            announce(run, FORGE_STARTED);
        } else if (agent_said(agent, "refused")) {
            run->refusal = g_strdup(agent_said(agent, "refused"));
        } else {
            return read_ending(run, agent, result, error);
        }
    }
}

static gboolean perform(Run *run, forge_exit *result, GError **error) {
    Crew *crew = run->crew;
    Audience audience = {run, pass_output, should_stop};
    announce(run, FORGE_QUEUED);
    g_autoptr(GError) cause = NULL;
    Agent *agent = crew_agent(crew, &audience, &cause);
    if (!agent) {
        result->how = FORGE_STOPPED;
        if (cause->code != FORGE_DONE)
            g_propagate_error(error, g_steal_pointer(&cause));
        return cause != NULL;
    }
    gboolean ran = attend(run, agent, &audience, result, error);
    if (!ran || result->how == FORGE_STOPPED)
        crew_release(crew);
    else if (!agent->idle)
        crew->keepers = g_slist_prepend(crew->keepers, g_steal_pointer(&crew->current));
    return ran;
}

gboolean crew_run(Crew *crew, const forge_command *command, forge_exit *result, GError **error) {
    Run run = {.crew = crew, .command = command};
    g_autoptr(GError) cause = NULL;
    g_autoptr(GString) request = request_for(crew, command);
    crew->request = request;
    crew->no_folder = FALSE;
    hear_keepers(&run);
    if (!crew->loss)
        perform(&run, result, &cause);
    hear_keepers(&run);
    g_free(run.refusal);
    crew->request = NULL;
    if (crew->loss)
        remote_error(error, FORGE_FAILED,
                     "lost the connection to %s, and with it what an earlier step left running",
                     crew->loss);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return !*error;
}
