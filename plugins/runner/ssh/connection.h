/* The multiplexed connection to a host. All places of this process that name it alike share one. */
#pragma once

#include "../common/agent.h"

typedef struct Connection Connection;

Connection *connection_get(forge_context *ctx, const char *host);
/* The last to let go closes it. */
void connection_release(Connection *connection);

/* Connects, unless it is up. `audience` may be NULL. */
gboolean connection_ensure(Connection *connection, forge_context *ctx, const Audience *audience,
                           GError **error);
/* Known once it has been up: the remote user's home folder and the machine's own name. */
const char *connection_home(const Connection *connection);
const char *connection_node(const Connection *connection);

/* The ssh command, up to the host, for a session over it. */
GPtrArray *connection_route(const Connection *connection);
/* The variables that ssh must not see. */
const char *const *connection_unset(void);
/* An agent in a session of its own, which also has the functions of files.sh. */
Agent *connection_open_agent(Connection *connection, forge_context *ctx, guint tag,
                             const Audience *audience, GError **error);
