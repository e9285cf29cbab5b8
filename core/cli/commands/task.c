#include "base/error.h"
#include "run/pipeline.h"

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(Session) session = pipeline_open(cli, error);
    const Task *task = session ? config_task(session->config, cli_operand(cli, 1), error) : NULL;
    if (!task)
        return FALSE;
    /* Some steps of a test would be stored as a run of the whole. */
    if (task->role == TASK_TEST && cli_flag(cli, FLAG_STEP))
        return fail(error, ERROR_USAGE, "--step cannot select steps of a test");
    session_add(session, task, TRUE);
    return pipeline_run_single(session, error);
}

const Command command_task = {
    .name = "task",
    .operands = "REPO TASK",
    .summary = "Run one task of the config",
    .examples = "task my_repo lint\n"
                "task my_repo deploy --arg host=board1 --op matmul",
    .flags = FLAGS(FLAG_COMMIT, FLAG_STEP, RUN_FLAGS),
    .run = run,
};
