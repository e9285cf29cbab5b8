/* The runner for this machine. */
#include "prefix.h"

#include <string.h>
#include <sys/utsname.h>

typedef struct {
    const char *root;
    char *machine;
    gboolean prefix_works;
} Local;

static forge_status local_open(forge_context *ctx, const forge_place *place) {
    struct utsname system;
    if (uname(&system) != 0)
        return ctx->fail(ctx, FORGE_UNAVAILABLE, "cannot read this machine's name");
    /* Numbers from one pinned core are not those of the whole machine. */
    g_autofree char *prefix = g_strjoinv(" ", (char **)ctx->list(ctx, "prefix"));
    Local local = {.root = place->root,
                   .machine = g_strconcat(system.nodename, *prefix ? " " : "", prefix, NULL)};
    ctx->state = g_memdup2(&local, sizeof local);
    return FORGE_OK;
}

static const char *local_machine(forge_context *ctx) {
    const char *name = ctx->text(ctx, "machine");
    return name ? name : ((Local *)ctx->state)->machine;
}

static forge_status local_stat(forge_context *ctx, const char *pattern, forge_file_fn each,
                               void *user) {
    return FORGE_SERVICE(ctx, files)->stat(ctx, pattern, each, user);
}

static forge_status local_remove(forge_context *ctx, const char *path) {
    return FORGE_SERVICE(ctx, files)->remove(ctx, ((Local *)ctx->state)->root, path);
}

static forge_status local_run(forge_context *ctx, const forge_command *command,
                              forge_exit *result) {
    return *ctx->list(ctx, "prefix")
               ? prefix_run(ctx, command, &((Local *)ctx->state)->prefix_works, result)
               : FORGE_SERVICE(ctx, process)->run(ctx, command, result);
}

static void local_settle(forge_context *ctx) {
    FORGE_SERVICE(ctx, process)->settle(ctx);
}

static forge_status local_validate(forge_context *ctx) {
    const char *program = *ctx->list(ctx, "prefix");
    if (program && (!*program || (strchr(program, ' ') && !strchr(program, '/'))))
        return ctx->fail(ctx, FORGE_INVALID,
                         "prefix: '%s' is no program; give a list of words, such as "
                         "[\"taskset\", \"-c\", \"2\"]",
                         program);
    if (program && (*program == '~' || *program == '{'))
        return ctx->fail(
            ctx, FORGE_INVALID,
            "prefix: '%s' is taken as written, with no ~ or placeholder; give an absolute path",
            program);
    return FORGE_OK;
}

static void local_close(forge_context *ctx) {
    g_free(((Local *)ctx->state)->machine);
    g_free(ctx->state);
}

static const forge_option options[] = {
    {.name = "machine",
     .type = FORGE_OPTION_TEXT,
     .help = "The name under which results are compared; the host name and prefix if unset"},
    {.name = "prefix",
     .type = FORGE_OPTION_LIST,
     .help = "Words to put before each command, such as [\"taskset\", \"-c\", \"2\"]"},
    {0},
};

static const forge_runner runner = {.size = sizeof runner,
                                    .open = local_open,
                                    .machine = local_machine,
                                    .stat = local_stat,
                                    .remove = local_remove,
                                    .run = local_run,
                                    .settle = local_settle};

const forge_plugin forge_plugin_entry = {
    FORGE_PLUGIN_HEAD,          .name = "local",
    .version = FORGE_VERSION,   .summary = "Runs steps on this machine",
    .options = options,         .runner = &runner,
    .validate = local_validate, .close = local_close};
