#include "help.h"

#include "table.h"

static void print_flags(Screen *screen, const char *title, const Flag *flags) {
    screen_say(screen, SAY_HEADING, "\n%s", title);
    g_autoptr(Table) table = table_new("|");
    for (; *flags; flags++) {
        const FlagInfo *info = &flag_info[*flags];
        char letter[] = {'-', info->letter, ',', '\0'};
        table_add(table, "%3s --%s %s", info->letter ? letter : "", info->name,
                  info->value ? info->value : "");
        table_add(table, "%s", info->help);
    }
    table_print(table, screen);
}

static void print_examples(Screen *screen, const char *examples) {
    screen_say(screen, SAY_HEADING, "\nExamples:");
    g_auto(GStrv) lines = g_strsplit(examples, "\n", -1);
    for (char **line = lines; *line; line++)
        screen_say(screen, SAY_INFO, "  forge %s", *line);
}

static void print_commands(Screen *screen) {
    screen_say(screen, SAY_HEADING, "\nCommands:");
    g_autoptr(Table) table = table_new("|");
    for (const Command *const *command = commands; *command; command++) {
        table_add(table, "%s %s", (*command)->name, (*command)->operands);
        table_add(table, "%s", (*command)->summary);
    }
    table_print(table, screen);
}

void help_print(Screen *screen, const Command *command) {
    if (command)
        screen_say(screen, SAY_INFO, "Usage: forge %s %s%s[options]\n\n%s.", command->name,
                   command->operands, *command->operands ? " " : "", command->summary);
    else
        screen_say(screen, SAY_INFO,
                   "Usage: forge COMMAND [options]\n\n"
                   "Builds, tests, compares and bisects operator repositories from one config.\n"
                   "REPO is the name of a config, or the path of its file.");
    if (!command)
        print_commands(screen);
    else if (command->flags)
        print_flags(screen, "Options:", command->flags);
    print_flags(screen, "Global options:", global_flags);
    print_examples(screen, command ? command->examples
                                   : "init\n"
                                     "run my_repo -t perf --op matmul --compare-last\n"
                                     "bisect my_repo -g v1.0 -b HEAD -t perf\n"
                                     "bisect --help");
}
