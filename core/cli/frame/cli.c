#include "cli.h"

const Command *command_named(const char *word, const char *next) {
    g_autofree char *pair = g_strjoin(" ", word, next, NULL);
    const Command *single = NULL;
    for (const Command *const *command = commands; *command; command++) {
        if (g_str_equal((*command)->name, pair))
            return *command;
        single = g_str_equal((*command)->name, word) ? *command : single;
    }
    return single;
}
