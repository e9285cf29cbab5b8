#include "connection.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

extern const char files_script[];

/* A login may be slow, but one that never ends must not hold forge. */
static const double LOGIN_SECONDS = 60;

struct Connection {
    char *key, *host;
    GStrv options; /* The user's, then forge's defaults: ssh takes the first of each. */
    guint keepalive, users;
    GMutex lock;
    char *folder, *socket; /* Only this user can reach the socket. */
    Agent *master;         /* Runs nothing; its ssh holds the connection. */
    char *home, *node;
};

static GMutex registry_lock;
static GSList *registry;

static GPtrArray *read_options(forge_context *ctx, guint keepalive) {
    static const char *const flags[][2] = {{"port", "-p"}, {"user", "-l"}, {"identity", "-i"}};
    GPtrArray *options = words_new();
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (ctx->text(ctx, flags[i][0]))
            words_add(options, WORDS(flags[i][1], ctx->text(ctx, flags[i][0])));
    const char *const *given = ctx->list(ctx, "ssh_options");
    for (const char *const *word = given; *word; word++) {
        gboolean is_value = word > given && word[-1][0] == '-' && word[-1][1] && !word[-1][2];
        words_add(options, **word == '-' || is_value ? WORDS(*word) : WORDS("-o", *word));
    }
    g_ptr_array_add(options, g_strdup_printf("-oServerAliveInterval=%u", keepalive));
    g_ptr_array_add(options, g_strdup_printf("-oConnectTimeout=%u", MAX(3 * keepalive, 10)));
    words_add(options, WORDS("-oServerAliveCountMax=3"));
    return options;
}

Connection *connection_get(forge_context *ctx, const char *host) {
    guint keepalive = (guint)ctx->number(ctx, "keepalive");
    g_autoptr(GPtrArray) options = read_options(ctx, keepalive);
    g_autofree char *joined = g_strjoinv("\n", (char **)words_view(options));
    g_autofree char *key = g_strconcat(host, "\n", joined, NULL);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry_lock);
    for (GSList *item = registry; item; item = item->next) {
        Connection *known = item->data;
        if (g_str_equal(known->key, key)) {
            known->users++;
            return known;
        }
    }
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.key = g_steal_pointer(&key),
                               .host = g_strdup(host),
                               .options = g_strdupv((char **)words_view(options)),
                               .keepalive = keepalive,
                               .users = 1};
    g_mutex_init(&connection->lock);
    registry = g_slist_prepend(registry, connection);
    return connection;
}

static void disconnect(Connection *connection) {
    g_clear_pointer(&connection->master, agent_free);
    if (connection->socket)
        unlink(connection->socket);
}

void connection_release(Connection *connection) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&registry_lock);
    if (--connection->users)
        return;
    registry = g_slist_remove(registry, connection);
    disconnect(connection);
    if (connection->folder)
        rmdir(connection->folder);
    g_mutex_clear(&connection->lock);
    g_strfreev(connection->options);
    g_free(connection->key);
    g_free(connection->host);
    g_free(connection->folder);
    g_free(connection->socket);
    g_free(connection->home);
    g_free(connection->node);
    g_free(connection);
}

const char *const *connection_unset(void) {
    /* The ssh_config of most distributions sends these. */
    static const char *const names[] = {"LANG",
                                        "LANGUAGE",
                                        "LC_ALL",
                                        "LC_CTYPE",
                                        "LC_COLLATE",
                                        "LC_MESSAGES",
                                        "LC_NUMERIC",
                                        "LC_TIME",
                                        "LC_MONETARY",
                                        "LC_PAPER",
                                        "LC_NAME",
                                        "LC_ADDRESS",
                                        "LC_TELEPHONE",
                                        "LC_MEASUREMENT",
                                        "LC_IDENTIFICATION",
                                        "LC_TERMINAL",
                                        "LC_TERMINAL_VERSION",
                                        "COLORTERM",
                                        "NO_COLOR",
                                        NULL};
    return names;
}

static GPtrArray *route_as(const Connection *connection, const char *role) {
    GPtrArray *route = words_new();
    words_add(route, WORDS("ssh", role, "-oControlPersist=no", "-oBatchMode=yes",
                           "-oRemoteCommand=none", "-oClearAllForwardings=yes"));
    words_add(route, (const char *const *)connection->options);
    words_add(route, WORDS("-T", "-S", connection->socket, "--", connection->host));
    return route;
}

GPtrArray *connection_route(const Connection *connection) {
    return route_as(connection, "-oControlMaster=no");
}

static Agent *open_by(const Connection *connection, forge_context *ctx, GPtrArray *route,
                      AgentPlan plan, const Audience *audience, GError **error) {
    plan.route = words_view(route);
    plan.through_shell = TRUE;
    plan.where = connection->host;
    plan.more_script = files_script;
    plan.unset = connection_unset();
    plan.heartbeat = connection->keepalive;
    plan.timeout = LOGIN_SECONDS;
    return agent_open(ctx, &plan, audience, error);
}

static gboolean make_folder(Connection *connection, GError **error) {
    /* Not TMPDIR: the path of a socket must be short. */
    char name[] = "/tmp/forge-ssh-XXXXXX";
    if (!mkdtemp(name))
        return unavailable(error, "cannot create a folder in /tmp: %s", g_strerror(errno));
    connection->folder = g_strdup(name);
    connection->socket = g_build_filename(name, "socket", NULL);
    return TRUE;
}

static gboolean introduce(Connection *connection, GError **error) {
    g_autoptr(GString) request = g_string_new("forge_introduce");
    g_autoptr(GString) home = g_string_new(NULL);
    if (!agent_ask(connection->master, request, home, error))
        return FALSE;
    connection->home = g_strdup(home->str);
    connection->node = g_strdup(connection->master->node);
    return TRUE;
}

gboolean connection_ensure(Connection *connection, forge_context *ctx, const Audience *audience,
                           GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&connection->lock);
    if (connection->master && connection->home &&
        agent_hear(connection->master, NULL, 0) != HEARD_END)
        return TRUE;
    disconnect(connection);
    if (!connection->folder && !make_folder(connection, error))
        return FALSE;
    g_autoptr(GPtrArray) route = route_as(connection, "-oControlMaster=yes");
    AgentPlan plan = {.tag = agent_new_tag(), .scrap = connection->folder};
    connection->master = open_by(connection, ctx, route, plan, audience, error);
    return connection->master && (connection->home || introduce(connection, error));
}

const char *connection_home(const Connection *connection) {
    return connection->home;
}

const char *connection_node(const Connection *connection) {
    return connection->node;
}

Agent *connection_open_agent(Connection *connection, forge_context *ctx, guint tag,
                             const Audience *audience, GError **error) {
    if (!connection_ensure(connection, ctx, audience, error))
        return NULL;
    g_autoptr(GPtrArray) route = connection_route(connection);
    return open_by(connection, ctx, route, (AgentPlan){.tag = tag}, audience, error);
}
