#include "base/mask.h"
#include "frame/session.h"

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(Config) config = session_load(cli, cli_operand(cli, 0), error);
    if (!config)
        return FALSE;
    cli_set_document(cli, cJSON_Duplicate(config->root, TRUE));
    json_set_text(cli->document, "_file", config->file);
    cJSON_ReplaceItemInObjectCaseSensitive(cli->document, "repo_path",
                                           cJSON_CreateString(config->repo_path));
    mask_json(cli->document);
    g_autofree char *text = json_print(cli->document, TRUE);
    if (!cli_flag(cli, FLAG_JSON))
        screen_say(cli->screen, SAY_INFO, "%s", text);
    return TRUE;
}

const Command command_show = {
    .name = "show",
    .operands = "REPO",
    .summary = "Print a config",
    .examples = "show my_repo\nshow ./ops.yaml --json",
    .run = run,
};
