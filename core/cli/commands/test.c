/* `test`, and `run`, which is the same after a build. */
#include "run/pipeline.h"

static gboolean run_test(Cli *cli, gboolean builds, GError **error) {
    g_autoptr(Session) session = pipeline_open(cli, error);
    const Task *test =
        session ? config_test(session->config, cli_flag(cli, FLAG_TYPE), error) : NULL;
    const Task *build = test && builds ? config_task(session->config, "build", error) : NULL;
    if (!test || (builds && !build))
        return FALSE;
    if (build)
        session_add(session, build, TRUE);
    session_add(session, test, FALSE);
    return pipeline_run_single(session, error);
}

static gboolean test(Cli *cli, GError **error) {
    return run_test(cli, FALSE, error);
}

static gboolean run(Cli *cli, GError **error) {
    return run_test(cli, TRUE, error);
}

const Command command_test = {
    .name = "test",
    .operands = "REPO",
    .summary = "Run a test, and store and compare its result",
    .examples = "test my_repo -t acc --op matmul\n"
                "test my_repo -t perf --op 'matmul*' --repeat 5 --compare-last\n"
                "test my_repo -t perf --commit abc123\n"
                "test my_repo -t perf --baseline abc123 --fail-on-regression",
    .flags = FLAGS(FLAG_TYPE, FLAG_COMMIT, TEST_FLAGS, RUN_FLAGS),
    .run = test,
};

const Command command_run = {
    .name = "run",
    .operands = "REPO",
    .summary = "Build, then test",
    .examples = "run my_repo -t acc --op matmul\n"
                "run my_repo -t perf --compare-last\n"
                "run my_repo -t acc --step install",
    .flags = FLAGS(FLAG_TYPE, FLAG_COMMIT, FLAG_STEP, TEST_FLAGS, RUN_FLAGS),
    .run = run,
};
