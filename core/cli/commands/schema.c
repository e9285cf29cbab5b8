#include "base/error.h"
#include "cli.h"

static gboolean run(Cli *cli, GError **error) {
    return fail(error, ERROR_USAGE, "forge %s is not built yet", cli->command);
}

const Command command_schema = {
    .name = "schema", .operands = "", .summary = "Not built yet", .examples = "schema", .run = run};
