/* One running agent.sh, and the conversation with it.
 *
 * Its messages travel inside its two streams, behind a random token. So neither the exit status of
 * ssh or srun nor anything that a login script or a command prints can pass for one. */
#pragma once

#include "link.h"

/* Who gets the output while forge waits for a message, and who says when to give up. */
typedef struct {
    void *user;
    void (*output)(void *user, forge_stream stream, const char *data, size_t length); /* Or NULL. */
    int (*should_stop)(void *user); /* NULL: give up when forge is interrupted. */
} Audience;

typedef struct {
    const char *const *route; /* The command that leads there, to which the agent's is added. */
    gboolean through_shell;   /* A shell on the far side reads what is added. */
    const char *where;        /* For messages. */
    const char *more_script;  /* Further functions. May be NULL. */
    const char *const *unset; /* The variables that the route must not see. */
    const char *scrap;        /* As for link_start(). */
    /* May be NULL. A command to send at once, if that cannot block; the agent is then not idle. */
    const GString *first_request;
    guint tag;       /* The mark of its processes, from agent_new_tag(). */
    guint heartbeat; /* Seconds. It ends everything when it has missed several. */
    double timeout;  /* Seconds for it to answer. Zero: no limit. */
} AgentPlan;

typedef struct {
    forge_context *ctx;
    Link *link;
    char *where, *marker;
    char *job, *node;    /* Slurm's job id or "-", and the machine's name. */
    GString *unread[2];  /* Of each stream. */
    GString *last_words; /* The end of standard error, where ssh and srun complain too. */
    char *message;       /* The last one. */
    guint heartbeat;
    gboolean idle;  /* Nothing of its commands is running. */
    gboolean mute;  /* It has not answered, so the conversation cannot go on. */
    gboolean clean; /* It has said that all of its processes are gone. */
    void *user;     /* Its owner's. */
} Agent;

typedef enum { HEARD_MESSAGE, HEARD_NOTHING, HEARD_END } Heard;

guint agent_new_tag(void);
/* Fails with FORGE_DONE if the audience gave up. */
Agent *agent_open(forge_context *ctx, const AgentPlan *plan, const Audience *audience,
                  GError **error);
/* Has it end all of its processes and exit. Returns whether it said that it did. */
gboolean agent_finish(Agent *agent, const Audience *audience);
/* Finishes it first. */
void agent_free(Agent *agent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Agent, agent_free)

void agent_send(Agent *agent, const GString *request);
/* Passes on what arrives within the time, up to the next message. */
Heard agent_hear(Agent *agent, const Audience *audience, int milliseconds);
/* The same, for as long as the audience lets it. */
Heard agent_await(Agent *agent, const Audience *audience);
/* Sends a request and awaits its answer, of which "failed" is an error. `out` may be NULL. */
gboolean agent_ask(Agent *agent, const GString *request, GString *out, GError **error);
gboolean agent_ask_for(Agent *agent, const GString *request, const Audience *audience,
                       GError **error);
/* The rest of the last message if its first word is this one, else NULL. */
const char *agent_said(const Agent *agent, const char *word);
/* FALSE, with an error that says how the connection was lost. */
gboolean agent_fail_lost(Agent *agent, GError **error);
