/* The agents of one place, which between them keep the contract of forge_runner.run and settle.
 *
 * Commands share an agent until one leaves something running. That agent then stays until the
 * task ends, with all that it prints as background output, and the next command gets a new one. */
#pragma once

#include "agent.h"

typedef struct {
    forge_context *ctx;
    Agent *(*open)(forge_context *ctx, const Audience *audience, GError **error);
    /* Optional. Called with each agent that is finished, before it is freed. */
    void (*dismiss)(Agent *agent);
    /* Optional. FALSE if the command's ending may not be its own doing. */
    gboolean (*confirm)(forge_context *ctx, Agent *agent, const forge_exit *result, GError **error);
    const char *prelude; /* Optional. bash to run before each command. */

    const GString *request; /* During crew_run(), the command's. */
    Agent *current;         /* NULL until needed. */
    GSList *keepers;        /* Those that hold what commands left running. */
    char *loss;             /* How one of those was lost, or NULL. */
    gboolean no_folder;     /* That is why the last command did not start. */
} Crew;

/* An agent with nothing running. `audience` may be NULL. */
Agent *crew_agent(Crew *crew, const Audience *audience, GError **error);
/* Fails with FORGE_FAILED once something that was left running is lost, until crew_settle(). */
gboolean crew_run(Crew *crew, const forge_command *command, forge_exit *result, GError **error);
/* Dismisses the agent that has nothing running. */
void crew_release(Crew *crew);
void crew_settle(Crew *crew);
