/* What a command is, and what it is given. */
#pragma once

#include "base/json.h"
#include "flags.h"
#include "host/host.h"
#include "screen.h"

enum { EXIT_NO_CULPRIT = 4 };

typedef struct {
    Host *host;
    Screen *screen;
    const char *command; /* Its name. */
    Arguments arguments;
    gboolean
        submitting;   /* A dry run, to check a command that will run after others in the queue. */
    gboolean resumed; /* A task that was interrupted before. */
    char *checkout;   /* Of the command's config, once that is loaded. */
    cJSON *document;  /* What --json prints. The command fills it; a failure adds "error". */
    int status;       /* The exit status of a command that returns TRUE. */
} Cli;

typedef struct {
    const char *name; /* One word or two. */
    /* Such as "REPO [TASK]": one word for each operand, in brackets if it is optional, and with
     * "..." if there may be more. */
    const char *operands;
    const char *summary;
    const char *examples; /* One on each line, without the leading "forge ". */
    const Flag *flags;    /* May be NULL. */
    gboolean (*run)(Cli *cli, GError **error);
} Command;

#define FLAGS(...) ((const Flag[]){__VA_ARGS__, FLAG_END})

/* In the order of help. Ends with NULL. */
extern const Command *const commands[];

/* The command that `word` names, or `word` and `next`, which may be NULL. NULL if there is none. */
const Command *command_named(const char *word, const char *next);

/* NULL past the last. */
static inline const char *cli_operand(const Cli *cli, guint index) {
    return index < cli->arguments.operands->len ? cli->arguments.operands->pdata[index] : NULL;
}

/* The path of this program. */
static inline char *cli_program(void) {
    char *path = g_file_read_link("/proc/self/exe", NULL);
    return path ? path : g_strdup("/");
}

static inline const char *cli_flag(const Cli *cli, Flag flag) {
    return flag_text(&cli->arguments, flag);
}

/* Takes `document`. */
static inline void cli_set_document(Cli *cli, cJSON *document) {
    cJSON_Delete(cli->document);
    cli->document = document;
}

/* Puts text for programs on stdout as it is, unless --json has the document go there. */
static inline void cli_write(const Cli *cli, const char *text) {
    if (!cli_flag(cli, FLAG_JSON)) {
        (void)fputs(text, stdout);
        (void)fflush(stdout);
    }
}
