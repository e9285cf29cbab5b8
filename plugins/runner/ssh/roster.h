/* The agents that may have something running on a host, as files in a local folder.
 *
 * An agent whose connection was cut silently works on until it misses its heartbeats. The next one
 * ends its processes first, so that they do not write into the tree or share the card. */
#pragma once

#include "../common/agent.h"

typedef struct Enlistment Enlistment;

/* Notes that an agent with this tag is in use. */
Enlistment *roster_add(const char *folder, guint tag, GError **error);
/* Unless `clean`, the tag stays for roster_sweep(), as it does when forge dies. */
void roster_drop(Enlistment *enlistment, gboolean clean);
/* Has the agent end the processes of the tags that nobody uses any more. */
gboolean roster_sweep(const char *folder, Agent *agent, GError **error);
