/* Runs commands on another machine through OpenSSH, in a mirror of the work tree. */
#include "board.h"
#include "roster.h"
#include "survey.h"

#include <string.h>
#include <unistd.h>

static const char *answer(Board *board, char *text) {
    g_free(board->answer);
    return board->answer = text;
}

static void dismiss(Agent *agent) {
    roster_drop(agent->user, agent->clean || agent->idle);
}

static Agent *open_agent(forge_context *ctx, const Audience *audience, GError **error) {
    Board *board = ctx->state;
    guint tag = agent_new_tag();
    g_autoptr(Agent) agent = connection_open_agent(board->connection, ctx, tag, audience, error);
    return agent && roster_sweep(board->roster, agent, error) &&
                   board_check_folder(board, agent, error) &&
                   (agent->user = roster_add(board->roster, tag, error))
               ? g_steal_pointer(&agent)
               : NULL;
}

static const char *text_or_empty(forge_context *ctx, const char *option) {
    return ctx->text(ctx, option) ? ctx->text(ctx, option) : "";
}

static char *digest(const char *const *parts) {
    g_autoptr(GString) text = request_new(parts);
    g_autofree char *whole = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return g_strndup(whole, 16);
}

/* The folder is that of one local tree, FORGE_HOME, user and machine, so all who work in it also
 * share the local tree and the locks on it. */
static void name_folders(Board *board) {
    forge_context *ctx = board->ctx;
    const char *dir = ctx->text(ctx, "dir");
    g_autofree char *base = g_canonicalize_filename(g_str_has_prefix(dir, "~/") ? dir + 2
                                                    : g_str_equal(dir, "~")     ? "."
                                                                                : dir,
                                                    connection_home(board->connection));
    g_autofree char *machine = NULL;
    g_file_get_contents("/etc/machine-id", &machine, NULL, NULL);
    g_autofree char *user = g_strdup_printf("%u", geteuid());
    g_autofree char *login =
        digest(WORDS(board->host, text_or_empty(ctx, "port"), text_or_empty(ctx, "user"),
                     connection_node(board->connection)));
    g_autofree char *id = digest(WORDS(login, base, g_get_host_name(), machine ? machine : "", user,
                                       ctx->home, board->place->root));
    g_autofree char *name = g_strconcat(board->place->repo, "-", id, NULL);
    board->folder = g_build_filename(base, name, NULL);
    board->tree = g_build_filename(board->folder, "tree", NULL);
    board->state = g_build_filename(ctx->home, "ssh", name, NULL);
    board->roster = g_strdup_printf("%s/ssh/.agents-%s", ctx->home, login);
}

static forge_status ssh_open(forge_context *ctx, const forge_place *place) {
    const char *const *hosts = ctx->list(ctx, "host");
    const char *host = hosts[place->worker % g_strv_length((char **)hosts)];
    Board *board = ctx->state = g_new(Board, 1);
    *board = (Board){.ctx = ctx,
                     .place = place,
                     .host = host,
                     .connection = connection_get(ctx, host),
                     .crew = {.ctx = ctx, .open = open_agent, .dismiss = dismiss}};
    g_autoptr(GError) error = NULL;
    if (connection_ensure(board->connection, ctx, NULL, &error))
        name_folders(board);
    return remote_status(ctx, error);
}

static const char *ssh_machine(forge_context *ctx) {
    Board *board = ctx->state;
    const char *name = ctx->text(ctx, "machine"), *port = text_or_empty(ctx, "port");
    return answer(board, g_strdup_printf("%s%sssh %s%s%s (%s)", name ? name : "", name ? "\n" : "",
                                         board->host, *port ? ":" : "", port,
                                         connection_node(board->connection)));
}

static const char *ssh_map(forge_context *ctx, const char *local) {
    Board *board = ctx->state;
    const char *root = board->place->root;
    const char *rest = g_str_has_prefix(local, root) ? local + strlen(root) : "?";
    return answer(board,
                  *rest == '/' || !*rest ? g_strconcat(board->tree, rest, NULL) : g_strdup(local));
}

static forge_status ssh_sync(forge_context *ctx) {
    g_autoptr(GError) error = NULL;
    board_sync(ctx->state, &error);
    return remote_status(ctx, error);
}

static forge_status ssh_stat(forge_context *ctx, const char *pattern, forge_file_fn each,
                             void *user) {
    g_autoptr(GError) error = NULL;
    board_stat(ctx->state, pattern, each, user, &error);
    return remote_status(ctx, error);
}

static forge_status ssh_remove(forge_context *ctx, const char *path) {
    Board *board = ctx->state;
    g_autoptr(GPtrArray) paths = words_new();
    words_add(paths, WORDS(path_inside(board->tree, path)));
    g_autoptr(GError) error = NULL;
    if (board_apply(board, "forge_remove", paths, &error) && paths->len && board->manifest &&
        board_owns_copy(board, paths->pdata[0])) {
        g_autofree char *copy = g_build_filename(board->place->root, paths->pdata[0], NULL);
        /* One that has been added to git since is the user's. */
        if (!g_hash_table_contains(survey_tracked(board), paths->pdata[0]))
            unlink(copy);
    }
    return remote_status(ctx, error);
}

static forge_status ssh_fetch(forge_context *ctx, const char *path, const char **local) {
    g_autoptr(GError) error = NULL;
    char *copy = board_fetch(ctx->state, path, &error);
    *local = answer(ctx->state, copy);
    return remote_status(ctx, error);
}

static forge_status ssh_run(forge_context *ctx, const forge_command *command, forge_exit *result) {
    Board *board = ctx->state;
    g_autoptr(GError) error = NULL;
    gint64 wait = board->steady - g_get_monotonic_time();
    if (wait > 0)
        g_usleep((gulong)wait);
    board->mid_task = TRUE;
    if (crew_run(&board->crew, command, result, &error) && board->crew.no_folder &&
        board->crew.current)
        board_check_folder(board, board->crew.current, &error);
    return remote_status(ctx, error);
}

static void ssh_settle(forge_context *ctx) {
    Board *board = ctx->state;
    crew_settle(&board->crew);
    board->mid_task = FALSE;
}

static gboolean is_host(const char *host) {
    for (const char *c = host; *c; c++)
        if (!g_ascii_isalnum(*c) && !strchr("._-:@%/[]+", *c) && (guchar)*c < 0x80)
            return FALSE;
    return *host && *host != '-' && !strstr(host, "@-");
}

static forge_status ssh_validate(forge_context *ctx) {
    const char *const *hosts = ctx->list(ctx, "host");
    if (!*hosts)
        return ctx->fail(ctx, FORGE_INVALID, "host: the list is empty");
    for (; *hosts; hosts++)
        if (!is_host(*hosts))
            return ctx->fail(ctx, FORGE_INVALID, "host: '%s' is not the name of a host", *hosts);
    if (ctx->number(ctx, "port") < 1 || ctx->number(ctx, "port") > G_MAXUINT16)
        return ctx->fail(ctx, FORGE_INVALID, "port: it must be from 1 to 65535");
    if (ctx->number(ctx, "keepalive") < 1 || ctx->number(ctx, "keepalive") > 3600)
        return ctx->fail(ctx, FORGE_INVALID, "keepalive: it must be from 1 to 3600 seconds");
    const char *dir = ctx->text(ctx, "dir");
    if (!*dir || strchr(dir, '\n') || (*dir == '~' && dir[1] && dir[1] != '/'))
        return ctx->fail(ctx, FORGE_INVALID,
                         "dir: it must be an absolute path, or one below the remote home folder");
    if (strchr(dir, '{'))
        return ctx->fail(ctx, FORGE_INVALID, "dir: a runner's options take no placeholders");
    return FORGE_OK;
}

static void ssh_close(forge_context *ctx) {
    Board *board = ctx->state;
    crew_release(&board->crew);
    crew_settle(&board->crew);
    connection_release(board->connection);
    g_clear_pointer(&board->manifest, manifest_free);
    g_clear_pointer(&board->tracked, g_hash_table_unref);
    g_free(board->folder);
    g_free(board->tree);
    g_free(board->state);
    g_free(board->roster);
    g_free(board->answer);
    g_free(board);
}

static const forge_option options[] = {
    {"host", FORGE_OPTION_LIST, 1, NULL, NULL,
     "As ssh takes it; or several, over which --jobs spreads its workers"},
    {"port", FORGE_OPTION_INTEGER, 0, NULL, NULL, "The port, if not that of your ssh config"},
    {"user", FORGE_OPTION_TEXT, 0, NULL, NULL, "The remote user, if not that of your ssh config"},
    {"identity", FORGE_OPTION_TEXT, 0, NULL, NULL, "The file of a private key"},
    {"dir", FORGE_OPTION_TEXT, 0, ".forge/mirrors", NULL,
     "Where forge makes its folders; relative to the remote home folder"},
    {"ssh_options", FORGE_OPTION_LIST, 0, NULL, NULL, "Arguments for ssh, or Name=value for -o"},
    {"exclude", FORGE_OPTION_LIST, 0, NULL, NULL, "Globs of files and folders not to send"},
    {"keepalive", FORGE_OPTION_INTEGER, 0, "5", NULL,
     "Seconds between signs of life; a connection that misses three is lost"},
    {"machine", FORGE_OPTION_TEXT, 0, NULL, NULL,
     "The name under which results are compared; the host if unset"},
    {0},
};

static const forge_runner runner = {sizeof runner, ssh_open,   ssh_machine, ssh_map, ssh_sync,
                                    ssh_stat,      ssh_remove, ssh_fetch,   ssh_run, ssh_settle};

const forge_plugin forge_plugin_entry = {
    FORGE_PLUGIN_HEAD,        .name = "ssh",
    .version = FORGE_VERSION, .summary = "Runs steps on another machine, in a mirror of the tree",
    .options = options,       .runner = &runner,
    .validate = ssh_validate, .close = ssh_close};
