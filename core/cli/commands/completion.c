#include "base/error.h"
#include "manual/shell.h"

static const char *operand_or_empty(const Cli *cli, guint index) {
    return cli_operand(cli, index) ? cli_operand(cli, index) : "";
}

static gboolean run(Cli *cli, GError **error) {
    const char *name = cli_operand(cli, 0), *line = cli_operand(cli, 1);
    if (!g_str_equal(name, "bash") && !g_str_equal(name, "zsh"))
        return fail(error, ERROR_USAGE, "there is no completion for '%s', only for bash and zsh",
                    name);
    Shell shell = g_str_equal(name, "bash") ? SHELL_BASH : SHELL_ZSH;
    cli->screen->muted = TRUE;
    g_autofree char *text = line ? shell_answer(cli->host, shell, line, operand_or_empty(cli, 2),
                                                operand_or_empty(cli, 3))
                                 : g_strdup(shell_script(shell));
    json_set_text(cli->document, line ? "answer" : "script", text);
    cli_write(cli, text);
    return TRUE;
}

const Command command_completion = {
    .name = "completion",
    .operands = "SHELL [LINE...]",
    .summary = "Print the completion script of bash or zsh; the script itself passes LINE",
    .examples = "completion bash > ~/.local/share/bash-completion/completions/forge\n"
                "completion zsh > ~/.zfunc/_forge",
    .run = run,
};
