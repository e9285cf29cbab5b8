/* Picks the command, runs it, and turns its outcome into a message and an exit status. */
#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "daemon/assignment.h"
#include "daemon/submit.h"
#include "frame/help.h"
#include "frame/signals.h"
#include "host/trace.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static char *find_lib_dir(void) {
    g_autofree char *program = cli_program();
    return g_canonicalize_filename("../../" FORGE_LIB_DIR, program);
}

/* Finds the command that the first one or two words name, and sets *count to how many. */
static const Command *find_command(char **words, int *count, GError **error) {
    const Command *found = command_named(words[0], words[1]);
    *count = found && !g_str_equal(found->name, words[0]) ? 2 : 1;
    if (found)
        return found;
    g_autofree char *group = g_strconcat(words[0], " ", NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) in_group = g_ptr_array_new();
    for (const Command *const *command = commands; *command; command++)
        g_ptr_array_add(g_str_has_prefix((*command)->name, group) ? in_group : names,
                        (char *)(*command)->name);
    g_autofree char *hint =
        in_group->len ? text_list(in_group, in_group->len) : text_suggest(words[0], names);
    if (in_group->len)
        error_set(error, ERROR_USAGE, "expected one of: %s", hint);
    else
        error_set(error, ERROR_USAGE, "unknown command '%s'%s; see forge --help", words[0], hint);
    return NULL;
}

static gboolean check_operands(const Cli *cli, const Command *command, GError **error) {
    g_auto(GStrv) wanted = g_strsplit(command->operands, " ", -1);
    guint given = cli->arguments.operands->len, most = g_strv_length(wanted);
    if (given < most && wanted[given][0] != '[')
        return fail(error, ERROR_USAGE, "%s is missing; usage: forge %s %s", wanted[given],
                    command->name, command->operands);
    return given <= most || strstr(command->operands, "...") ||
           fail(error, ERROR_USAGE, "unexpected '%s'; usage: forge %s %s", cli_operand(cli, most),
                command->name, command->operands);
}

/* Returns NULL if the line names no command. Only the first mistake is kept. */
static const Command *read_command_line(Cli *cli, int argc, char **argv, GError **error) {
    int first = 0, words = 0, used = 0;
    arguments_parse(&cli->arguments, argc, argv, NULL, &first, error);
    if (first >= argc)
        return NULL;
    const Command *command = find_command(argv + first, &words, *error ? NULL : error);
    first += words - 1;
    arguments_parse(&cli->arguments, argc - first, argv + first,
                    command && command->flags ? command->flags : (const Flag[]){FLAG_END}, &used,
                    *error ? NULL : error);
    return command;
}

static void dispatch(Cli *cli, const Command *command, char **argv, Assignment *assignment,
                     GError **error) {
    if (cli_flag(cli, FLAG_HELP)) {
        g_clear_error(error);
        help_print(cli->screen, command);
    } else if (*error) {
        return;
    } else if (cli_flag(cli, FLAG_VERSION)) {
        json_set_text(cli->document, "version", FORGE_VERSION);
        screen_say(cli->screen, SAY_INFO, "forge %s (plugin ABI %d.%d)", FORGE_VERSION,
                   FORGE_ABI_MAJOR, FORGE_ABI_MINOR);
    } else if (!command) {
        help_print(cli->screen, NULL);
        error_set(error, ERROR_USAGE, "no command given");
    } else if (check_operands(cli, command, error) &&
               trace_begin(cli->host, cli_flag(cli, FLAG_CORRELATION_ID), error) &&
               flag_assignments(&cli->arguments, FLAG_LABEL, cli->host->labels, error)) {
        cli->command = command->name;
        if (assignment->id) {
            if (assignment_begin(assignment, cli, error) && assignment->task)
                command->run(cli, error);
        } else if (cli_flag(cli, FLAG_DAEMON) && !cli_flag(cli, FLAG_DRY_RUN)) {
            submit(cli, command, argv, error);
        } else {
            command->run(cli, error);
        }
    }
}

static int conclude(Cli *cli, const GError *error) {
    int status = cli->status;
    if (error) {
        int signal = cli->host->stop_signal;
        status = signal ? EXIT_SIGNAL_BASE + signal : (int)error_code(error);
        g_autofree char *message = mask_text(error->message);
        screen_error(cli->screen, message);
        if (!json_get(cli->document, "success"))
            json_set(cli->document, "success", cJSON_CreateFalse());
        json_set_text(cli->document, "error", message);
        json_set(cli->document, "exit_code", cJSON_CreateNumber(status));
    }
    if (cli_flag(cli, FLAG_JSON)) {
        g_autofree char *text = json_print(cli->document, isatty(STDOUT_FILENO));
        (void)puts(text);
        (void)fflush(stdout);
    }
    if (!status && ferror(stdout)) {
        screen_error(cli->screen, "cannot write to stdout");
        status = ERROR_BROKEN;
    }
    return status;
}

int main(int argc, char **argv) {
    /* A closed standard descriptor would be taken by the first file that forge opens. */
    for (Fd fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            return ERROR_BROKEN;
    Screen screen;
    g_autofree char *lib_dir = find_lib_dir();
    g_autoptr(Host) host = host_new(lib_dir, screen_listener(&screen));
    Cli cli = {.host = host, .screen = &screen, .document = cJSON_CreateObject()};
    g_autoptr(GError) error = NULL;
    const Command *command = read_command_line(&cli, argc, argv, &error);
    gboolean json = cli_flag(&cli, FLAG_JSON) != NULL;
    screen_init(&screen, json, cli_flag(&cli, FLAG_VERBOSE) != NULL);
    signals_install(host, json);
    g_auto(Assignment) assignment = assignment_from_environment();
    dispatch(&cli, command, argv, &assignment, &error);
    int status = conclude(&cli, error);
    assignment_end(&assignment, &cli, status);
    signals_ignore_stops();
    g_free(cli.checkout);
    cJSON_Delete(cli.document);
    arguments_clear(&cli.arguments);
    return status;
}
