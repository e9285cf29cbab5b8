#include "base/list.h"
#include "host/trace.h"
#include "run/pipeline.h"

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(Session) session = pipeline_open(cli, error);
    const Workflow *workflow =
        session ? config_workflow(session->config, cli_operand(cli, 1), error) : NULL;
    if (!workflow)
        return FALSE;
    EACH (Task, task, workflow->tasks)
        session_add(session, task, FALSE);
    trace_stamp(cli->host, cli->document);
    json_set_text(cli->document, "workflow", workflow->name);
    gboolean succeeded =
        pipeline_run(session, cJSON_AddArrayToObject(cli->document, "tasks"), error);
    json_set(cli->document, "success", cJSON_CreateBool(succeeded));
    if (succeeded && !cli_flag(cli, FLAG_DRY_RUN))
        screen_say(cli->screen, SAY_GOOD, "Workflow %s succeeded", workflow->name);
    return succeeded;
}

const Command command_workflow = {
    .name = "workflow",
    .operands = "REPO WORKFLOW",
    .summary = "Run a list of tasks in order",
    .examples = "workflow my_repo ci --op matmul\n"
                "workflow my_repo ci --commit origin/main --keep-going\n"
                "workflow my_repo ci --baseline v1.2 --repeat 5 --fail-on-regression",
    .flags = FLAGS(FLAG_COMMIT, FLAG_KEEP_GOING, FLAG_JOBS, FLAG_JUNIT, TEST_FLAGS, RUN_FLAGS),
    .run = run,
};
