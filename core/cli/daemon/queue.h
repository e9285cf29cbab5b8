/* Background tasks on disk, in $FORGE_HOME/daemon. The daemon keeps nothing that is not here.
 *
 * active/<id>.json is a task that is not over, with the submitter's environment. It becomes a line
 * of `done.1`, without that, and only then is removed. Whoever holds <id>.lock may run or end it.
 */
#pragma once

#include "base/json.h"
#include "host/lock.h"

#define STATE_QUEUED "queued"
#define STATE_RUNNING "running"
#define STATE_INTERRUPTED "interrupted"
#define STATE_CANCELLED "cancelled"

/* The path of a file in the daemon's folder. */
char *queue_path(const Host *host, const char *name);
/* `suffix` is ".json", ".lock" or ".cancel". */
char *queue_task_path(const Host *host, const char *id, const char *suffix);
char *queue_log_path(const Host *host, const char *id);
gboolean queue_has(const Host *host, const char *id, const char *suffix);

/* The ids in active/. */
GPtrArray *queue_ids(const Host *host);
/* An active task. NULL with no error if there is none. */
cJSON *queue_load(const Host *host, const char *id, GError **error);
gboolean queue_save(const Host *host, cJSON *task, GError **error);
/* Whether `done.1` has it. Then any active file is left over from a crash, and is removed. */
gboolean queue_is_over(const Host *host, const char *id);
/* `state` is NULL for completed or failed, by the exit status. */
gboolean queue_finish(const Host *host, const cJSON *task, const char *state, int exit_code,
                      GError **error);
gboolean queue_finish_cancelled(const Host *host, const cJSON *task, GError **error);

/* What anyone may be shown of a task, active or over. An unknown id is an ERROR_USAGE. A task that
 * no daemon is running is interrupted. */
cJSON *queue_describe(const Host *host, const char *id, gboolean daemon_runs, GError **error);
/* Those descriptions: the ones that are over as they ended, then the others in their order. */
cJSON *queue_list(const Host *host, gboolean active, gboolean over, gboolean daemon_runs);
gboolean queue_state_is_over(const cJSON *task);
/* Adds the tasks to those members of `counts` that are named after their states. */
void queue_count(const Host *host, gboolean daemon_runs, cJSON *counts);
