#include "run/pipeline.h"

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(Session) session = pipeline_open(cli, error);
    if (!session)
        return FALSE;
    g_autoptr(GPtrArray) suites = session->suites =
        g_ptr_array_copy(cli->arguments.operands, NULL, NULL);
    g_ptr_array_remove_index(suites, 0);
    Task *task = task_for_suite("");
    session_add(session, task, FALSE);
    gboolean passed = pipeline_run_single(session, error);
    task_free(task);
    return passed;
}

const Command command_suite = {
    .name = "suite",
    .operands = "REPO [SUITE...]",
    .summary = "Run end-to-end cases, judge them by the policy, and archive what fails",
    .examples = "suite my_repo\n"
                "suite my_repo smoke --jobs 4 --junit report.xml\n"
                "suite my_repo --case 'add*' --tag fp16\n"
                "suite my_repo --rerun-failed",
    .flags = FLAGS(FLAG_CASE, FLAG_TAG, FLAG_RERUN_FAILED, FLAG_JOBS, FLAG_JUNIT, FLAG_COMMIT,
                   FLAG_OWN_SUITES, RUN_FLAGS),
    .run = run,
};
