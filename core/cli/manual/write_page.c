/* A program of the build: write-page TEMPLATE PAGE fills the man page from the tables of --help. */
#include "frame/cli.h"

#include <string.h>

/* Text that roff prints as it is, so that it can be pasted into a shell. */
static void add_text(GString *page, const char *text) {
    static const char *const glyphs[128] = {
        ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
        ['`'] = "\\(ga", ['~'] = "\\(ti", ['^'] = "\\(ha"};
    if (*text == '.')
        g_string_append(page, "\\&");
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar c = g_utf8_get_char(text);
        if (c >= G_N_ELEMENTS(glyphs))
            g_string_append_printf(page, "\\[u%04X]", c);
        else if (glyphs[c])
            g_string_append(page, glyphs[c]);
        else
            g_string_append_c(page, *text);
    }
}

static void add_between(GString *page, const char *before, const char *text, const char *after) {
    add_text(g_string_append(page, before), text);
    g_string_append(page, after);
}

static void add_flags(GString *page, const Flag *flags) {
    for (; flags && *flags; flags++) {
        const FlagInfo *info = &flag_info[*flags];
        g_string_append(page, ".TP\n");
        if (info->letter)
            g_string_append_printf(page, "\\fB\\-%c\\fR, ", info->letter);
        add_between(page, "\\fB\\-\\-", info->name, "\\fR");
        if (info->value)
            add_between(page, " \\fI", info->value, "\\fR");
        add_between(page, "\n", info->help, ".\n");
    }
}

static void add_command(GString *page, const Command *command) {
    add_between(page, ".SS \"forge ", command->name, *command->operands ? " " : "");
    add_between(page, "", command->operands, "\"\n");
    add_between(page, "", command->summary, ".\n");
    add_flags(page, command->flags);
    g_string_append(page, ".PP\n.EX\n");
    g_auto(GStrv) examples = g_strsplit(command->examples, "\n", -1);
    for (char **example = examples; *example; example++)
        add_between(page, "$ forge ", *example, "\n");
    g_string_append(page, ".EE\n");
}

int main(int argc, char **argv) {
    g_autoptr(GError) error = NULL;
    g_autofree char *template = NULL;
    if (argc == 3 && g_file_get_contents(argv[1], &template, NULL, &error)) {
        g_autoptr(GString) tables = g_string_new(".SH OPTIONS\nEvery command takes these.\n");
        add_flags(tables, global_flags);
        g_string_append(tables, ".SH COMMANDS\n");
        for (const Command *const *command = commands; *command; command++)
            add_command(tables, *command);
        g_autoptr(GString) page = g_string_new(template);
        g_string_replace(page, "@TABLES@\n", tables->str, 1);
        g_string_replace(page, "@PROJECT_VERSION@", FORGE_VERSION, 1);
        if (g_file_set_contents(argv[2], page->str, -1, &error))
            return 0;
    }
    (void)fprintf(stderr, "%s\n", error ? error->message : "usage: write-page TEMPLATE PAGE");
    return 1;
}
