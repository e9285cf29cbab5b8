#include "run/pipeline.h"

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(Session) session = pipeline_open(cli, error);
    const Task *build = session ? config_task(session->config, "build", error) : NULL;
    if (!build)
        return FALSE;
    session_add(session, build, TRUE);
    return pipeline_run_single(session, error);
}

const Command command_build = {
    .name = "build",
    .operands = "REPO",
    .summary = "Build the repository",
    .examples = "build my_repo --op matmul\n"
                "build my_repo --commit v1.2 --arg target=ascend310\n"
                "build my_repo --step install",
    .flags = FLAGS(FLAG_COMMIT, FLAG_STEP, RUN_FLAGS),
    .run = run,
};
