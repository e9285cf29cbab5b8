#include "base/error.h"
#include "cli.h"

static gboolean run(Cli *cli, GError **error) {
    return fail(error, ERROR_USAGE, "forge %s is not built yet", cli->command);
}

const Command command_store_copy = {.name = "store copy",
                                    .operands = "REPO",
                                    .summary = "Not built yet",
                                    .examples = "store copy",
                                    .run = run};
