/* A runner that keeps its own copy of the work tree under another root, as a remote one does. It
 * can also wait in a queue and lose its connection. */
#include <forge/plugin.h>

#include <glib.h>
#include <string.h>

typedef struct {
    const char *local;
    char *mirror;
    char *answer; /* The last string returned. */
    double outages;
    size_t worker;
} Rooted;

static const char *answer(Rooted *self, char *text) {
    g_free(self->answer);
    return self->answer = text;
}

/* The path with its leading folder `from` replaced by `to`, or as it is. */
static char *rebase(const char *path, const char *from, const char *to) {
    size_t length = strlen(from);
    gboolean inside = g_str_has_prefix(path, from) && (path[length] == '/' || !path[length]);
    return inside ? g_strconcat(to, path + length, NULL) : g_strdup(path);
}

static forge_status rooted_open(forge_context *ctx, const forge_place *place) {
    Rooted self = {place->root, g_strconcat(ctx->text(ctx, "root"), place->root, NULL), NULL,
                   ctx->number(ctx, "outages"), place->worker};
    ctx->state = g_memdup2(&self, sizeof self);
    return FORGE_OK;
}

static const char *rooted_machine(forge_context *ctx) {
    Rooted *self = ctx->state;
    return answer(self, g_strdup_printf("rooted\nboard %zu", self->worker));
}

static const char *rooted_map(forge_context *ctx, const char *local) {
    Rooted *self = ctx->state;
    return answer(self, rebase(local, self->local, self->mirror));
}

static forge_status copy(forge_context *ctx, const char *script, const char *from, const char *to) {
    forge_command command = {.size = sizeof command,
                             .argv = (const char *[]){"sh", "-c", script, from, to, NULL}};
    forge_exit result = {.size = sizeof result};
    forge_status status = FORGE_SERVICE(ctx, process)->run(ctx, &command, &result);
    if (status == FORGE_OK && (result.how != FORGE_EXITED || result.code != 0))
        return ctx->fail(ctx, FORGE_UNAVAILABLE, "cannot copy %s to %s", from, to);
    return status;
}

static forge_status rooted_sync(forge_context *ctx) {
    const Rooted *self = ctx->state;
    /* What the last sync sent and is now gone is removed; what steps wrote there stays. */
    return copy(ctx,
                "mkdir -p \"$1\" && cd \"$0\" && touch \"$1.sent\" && "
                "while read -r f; do [ -e \"$f\" ] || rm -f \"$1/$f\"; done < \"$1.sent\" && "
                "find . -type f > \"$1.sent\" && cp -a . \"$1\"",
                self->local, self->mirror);
}

static forge_status rooted_fetch(forge_context *ctx, const char *path, const char **local) {
    Rooted *self = ctx->state;
    *local = answer(self, rebase(path, self->mirror, self->local));
    return g_str_equal(*local, path)
               ? FORGE_OK
               : copy(ctx, "mkdir -p \"${1%/*}\" && cp -p \"$0\" \"$1\"", path, *local);
}

static forge_status rooted_stat(forge_context *ctx, const char *pattern, forge_file_fn each,
                                void *user) {
    return FORGE_SERVICE(ctx, files)->stat(ctx, pattern, each, user);
}

static forge_status rooted_remove(forge_context *ctx, const char *path) {
    return FORGE_SERVICE(ctx, files)->remove(ctx, ((Rooted *)ctx->state)->mirror, path);
}

static forge_status rooted_run(forge_context *ctx, const forge_command *command,
                               forge_exit *result) {
    Rooted *self = ctx->state;
    if (self->outages-- > 0)
        return ctx->fail(ctx, FORGE_UNAVAILABLE, "the connection was lost");
    gint64 start = g_get_monotonic_time() + (gint64)(ctx->number(ctx, "queue") * G_USEC_PER_SEC);
    if (ctx->given(ctx, "queue"))
        command->event(command->user, FORGE_QUEUED);
    for (; g_get_monotonic_time() < start; g_usleep(G_USEC_PER_SEC / 50))
        if (command->should_stop(command->user)) {
            result->how = FORGE_STOPPED;
            return FORGE_OK;
        }
    return FORGE_SERVICE(ctx, process)->run(ctx, command, result);
}

static void rooted_settle(forge_context *ctx) {
    FORGE_SERVICE(ctx, process)->settle(ctx);
}

static void rooted_close(forge_context *ctx) {
    Rooted *self = ctx->state;
    g_free(self->mirror);
    g_free(self->answer);
    g_free(self);
}

static const forge_option options[] = {
    {"root", FORGE_OPTION_TEXT, 1, NULL, NULL, "The folder that stands for the other machine"},
    {"queue", FORGE_OPTION_NUMBER, 0, "0", NULL, "Seconds that each command waits"},
    {"outages", FORGE_OPTION_INTEGER, 0, "0", NULL, "How many of the first commands are lost"},
    {0},
};

static const forge_runner runner = {sizeof runner, rooted_open,  rooted_machine, rooted_map,
                                    rooted_sync,   rooted_stat,  rooted_remove,  rooted_fetch,
                                    rooted_run,    rooted_settle};

const forge_plugin forge_plugin_entry = {
    FORGE_PLUGIN_HEAD,        .name = "rooted",
    .version = FORGE_VERSION, .summary = "Works on a copy under another root",
    .options = options,       .runner = &runner,
    .close = rooted_close};
