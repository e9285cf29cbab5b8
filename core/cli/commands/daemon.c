#include "base/error.h"
#include "daemon/link.h"
#include "daemon/queue.h"
#include "daemon/server.h"
#include "frame/cli.h"

enum { DEFAULT_JOBS = 4 };

static void describe(Cli *cli, DaemonStatus daemon, const char *absence) {
    cJSON_AddBoolToObject(cli->document, "running", daemon.pid != 0);
    json_set(cli->document, "pid",
             daemon.pid ? cJSON_CreateNumber(daemon.pid) : cJSON_CreateNull());
    if (!daemon.pid) {
        screen_say(cli->screen, SAY_INFO, "The daemon %s", absence);
        return;
    }
    cJSON_AddNumberToObject(cli->document, "jobs", daemon.jobs);
    screen_say(cli->screen, SAY_GOOD, "The daemon is running (pid %d), with up to %u tasks at once",
               daemon.pid, daemon.jobs);
}

static gboolean start(Cli *cli, GError **error) {
    guint jobs = (guint)flag_number(&cli->arguments, FLAG_JOBS, DEFAULT_JOBS);
    if (cli_flag(cli, FLAG_FOREGROUND))
        return server_run(cli->host, jobs, error);
    DaemonStatus daemon;
    if (!link_ensure(cli->host, cli_flag(cli, FLAG_JOBS), &daemon, error))
        return FALSE;
    describe(cli, daemon, "is not running");
    return !cli_flag(cli, FLAG_JOBS) || daemon.jobs == jobs ||
           fail(error, ERROR_USAGE, "it was running already; stop it to change --jobs");
}

static gboolean stop(Cli *cli, GError **error) {
    g_autofree char *path = queue_path(cli->host, DAEMON_LOCK);
    gboolean ran = link_ask(cli->host, REQUEST_STOP).pid != 0;
    if (ran) {
        /* It holds its lock until its tasks have cleaned up. */
        cli->screen->muted = TRUE;
        g_autoptr(Lock) lock = lock_take(cli->host, path, LOCK_SHARED, "daemon stop", error);
        cli->screen->muted = FALSE;
        if (!lock)
            return FALSE;
    }
    describe(cli, (DaemonStatus){0}, ran ? "has stopped" : "is not running");
    return TRUE;
}

static gboolean status(Cli *cli, G_GNUC_UNUSED GError **error) {
    static const char *const states[] = {STATE_QUEUED, STATE_RUNNING,   "completed",
                                         "failed",     STATE_CANCELLED, STATE_INTERRUPTED};
    DaemonStatus daemon = link_ask(cli->host, REQUEST_STATUS);
    describe(cli, daemon, "is not running");
    cJSON *counts = cJSON_AddObjectToObject(cli->document, "counts");
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++)
        cJSON_AddNumberToObject(counts, states[i], 0);
    queue_count(cli->host, daemon.pid != 0, counts);
    for (const cJSON *count = counts->child; count; count = count->next)
        screen_say(cli->screen, SAY_INFO, "  %-12s %d", count->string, count->valueint);
    return TRUE;
}

const Command command_daemon_start = {
    .name = "daemon start",
    .operands = "",
    .summary = "Start the daemon, which resumes interrupted tasks",
    .examples = "daemon start --jobs 2\ndaemon start --foreground",
    .flags = FLAGS(FLAG_FOREGROUND, FLAG_JOBS),
    .run = start,
};

const Command command_daemon_stop = {
    .name = "daemon stop",
    .operands = "",
    .summary = "Stop the daemon, and interrupt its tasks",
    .examples = "daemon stop",
    .run = stop,
};

const Command command_daemon_status = {
    .name = "daemon status",
    .operands = "",
    .summary = "Show whether it runs, and count the tasks",
    .examples = "daemon status\ndaemon status --json",
    .run = status,
};
