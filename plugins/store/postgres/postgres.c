/* Keeps the records in a PostgreSQL database. */
#include "../sql/sql.h"

#include <errno.h>
#include <libpq-fe.h>
#include <poll.h>

enum { BINARY = 1 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PQconninfoOption, PQconninfoFree)

/* libpq's messages take several lines. */
static forge_status explain(forge_context *ctx, forge_status status, const char *message) {
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);
    for (char **line = lines; *line; line++)
        g_strstrip(*line);
    g_autofree char *joined = g_strjoinv(" ", lines);
    return ctx->fail(ctx, status, "%s", g_strchomp(joined));
}

/* By the class of the SQLSTATE: the connection, a state such as read-only, a rollback, resources, a
 * lock, an operator or the system. libpq's own errors have none. */
static gboolean may_pass(const char *state) {
    static const char *const classes[] = {"08", "25", "40", "53", "55", "57", "58", NULL};
    return !state || g_strv_contains(classes, (char[]){state[0], state[1], '\0'});
}

static void ignore_notice(G_GNUC_UNUSED void *user, G_GNUC_UNUSED const char *message) {
}

static forge_status connect_server(forge_context *ctx, void **link) {
    g_autofree char *seconds = g_strdup_printf("%.0f", ctx->number(ctx, "timeout"));
    gboolean inherited = !ctx->given(ctx, "timeout") && g_getenv("PGCONNECT_TIMEOUT");
    /* The URL, given as dbname, overrides what stands before it. */
    const char *const keys[] = {"connect_timeout", "fallback_application_name", "dbname",
                                "client_encoding", NULL};
    const char *const values[] = {inherited ? NULL : seconds, "forge", ctx->text(ctx, "url"),
                                  "UTF8", NULL};
    PGconn *connection = *link = PQconnectdbParams(keys, values, TRUE);
    if (PQstatus(connection) != CONNECTION_OK || PQsetnonblocking(connection, TRUE) != 0)
        return explain(ctx, FORGE_UNAVAILABLE, PQerrorMessage(connection));
    PQsetNoticeProcessor(connection, ignore_notice, NULL);
    return FORGE_OK;
}

/* Waits until PQgetResult() would not block. libpq's own wait has no limit. */
static forge_status await_result(forge_context *ctx, PGconn *connection) {
    for (gint64 deadline = sql_deadline(ctx);;) {
        int unsent = PQflush(connection);
        if (unsent < 0)
            break;
        if (!unsent && !PQisBusy(connection))
            return FORGE_OK;
        struct pollfd socket = {PQsocket(connection), unsent ? POLLIN | POLLOUT : POLLIN, 0};
        int ready = poll(&socket, 1, (int)(MAX(deadline - g_get_monotonic_time(), 0) / 1000));
        if (ready == 0 || (ready < 0 && errno != EINTR))
            return ctx->fail(ctx, FORGE_UNAVAILABLE, "the server at %s did not answer in %.0f s",
                             PQhost(connection), ctx->number(ctx, "timeout"));
        if (ready > 0) /* A large record on a slow line is no silence. */
            deadline = sql_deadline(ctx);
        if (!PQconsumeInput(connection))
            break;
    }
    return explain(ctx, FORGE_UNAVAILABLE, PQerrorMessage(connection));
}

/* The binary form of text and of bytea is the bytes themselves. */
static gboolean send_statement(PGconn *connection, const SqlStatement *statement) {
    g_autofree int *lengths = g_new(int, (gsize)statement->count);
    g_autofree int *formats = g_new(int, (gsize)statement->count);
    for (int i = 0; i < statement->count; i++) {
        lengths[i] = statement->values[i] ? (int)strlen(statement->values[i]) : 0;
        formats[i] = BINARY;
    }
    return PQsendQueryParams(connection, statement->sql, statement->count, NULL, statement->values,
                             lengths, formats, BINARY);
}

static forge_status take_result(forge_context *ctx, const PGresult *result, SqlCells *cells) {
    if (PQresultStatus(result) != PGRES_TUPLES_OK && PQresultStatus(result) != PGRES_COMMAND_OK) {
        const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
        return explain(ctx,
                       may_pass(PQresultErrorField(result, PG_DIAG_SQLSTATE)) ? FORGE_UNAVAILABLE
                                                                              : FORGE_FAILED,
                       message ? message : PQresultErrorMessage(result));
    }
    for (int row = 0; row < PQntuples(result); row++)
        for (int column = 0; column < PQnfields(result); column++)
            sql_cells_add(cells, PQgetvalue(result, row, column));
    return FORGE_OK;
}

static forge_status run(forge_context *ctx, void *link, const SqlStatement *statement,
                        SqlCells *cells) {
    if (!send_statement(link, statement))
        return explain(ctx, FORGE_UNAVAILABLE, PQerrorMessage(link));
    /* The commit comes after the statement's own result, and can still fail. */
    for (;;) {
        forge_status status = await_result(ctx, link);
        g_autoptr(PGresult) result = status == FORGE_OK ? PQgetResult(link) : NULL;
        if (!result || (status = take_result(ctx, result, cells)) != FORGE_OK)
            return status;
    }
}

/* A commit waits for the disk whatever the server's default. Each query is made for one index, and
 * without statistics, as after a copy, the planner would sort the history for every page. */
static forge_status accept_server(forge_context *ctx, void *link) {
    static const char settings[] =
        "SELECT set_config(name, value, false) FROM (VALUES ('synchronous_commit', "
        "replace(current_setting('synchronous_commit'), 'off', 'on')), "
        "('default_transaction_isolation', 'read committed'), ('enable_sort', 'off'), "
        "('enable_seqscan', 'off'), ('jit', 'off')) AS settings (name, value)";
    return run(ctx, link, SQL_PLAIN(settings), NULL);
}

static gboolean in_transaction(void *link) {
    return PQtransactionStatus(link) != PQTRANS_IDLE;
}

static void disconnect(void *link) {
    PQfinish(link);
}

const SqlDriver sql_driver = {
    .connect = connect_server,
    .accept = accept_server,
    .run = run,
    .in_transaction = in_transaction,
    .disconnect = disconnect,
    .find_table = "SELECT tablename FROM pg_catalog.pg_tables "
                  "WHERE tablename = $1 AND schemaname = ANY (current_schemas(false))",
    .begin = {"BEGIN", "SELECT pg_advisory_xact_lock(CAST(x'666f726765' AS BIGINT))" /* "forge" */},
    .name_type = "TEXT COLLATE \"C\"",
    .bytes_type = "BYTEA",
};

/* Only a URL whose password forge can mask, and libpq cannot take for a host or a port. No message
 * quotes it. */
static const char *url_fault(const char *url) {
    if (!g_str_has_prefix(url, "postgresql://") && !g_str_has_prefix(url, "postgres://"))
        return "must start with postgresql://";
    const char *authority = strstr(url, "://") + strlen("://");
    const char *at = strrchr(authority, '@');
    if (strpbrk(url, " \t\r\n'\"") || (at && at != strpbrk(authority, "@/")))
        return "must have each space, quote, @ and / in a name or password percent-encoded";
    if (strstr(url, "sslpassword="))
        return "cannot hold sslpassword: put that in a connection service file";
    g_autoptr(PQconninfoOption) parsed = PQconninfoParse(url, NULL);
    return parsed ? NULL
                  : "is not one that libpq can read: check its parameters, and write % as %25";
}

static forge_status validate(forge_context *ctx) {
    const char *url = ctx->text(ctx, "url");
    const char *fault = url ? url_fault(url) : NULL;
    return fault ? ctx->fail(ctx, FORGE_INVALID, "url %s", fault) : sql_validate(ctx);
}

static const forge_option options[] = {
    {.name = "url",
     .type = FORGE_OPTION_TEXT,
     .help = "postgresql://user@host:port/database; PG* variables and .pgpass give the rest"},
    SQL_TIMEOUT_OPTION("Seconds to wait for a connection, and for each answer"),
    {.name = "address_env",
     .type = FORGE_OPTION_TEXT,
     .fallback = "PGHOST PGHOSTADDR PGPORT PGDATABASE PGUSER PGOPTIONS PGSERVICE PGSERVICEFILE "
                 "PGSYSCONFDIR",
     .help = "The variables that choose the database: a kept record waits for the same values"},
    {0},
};

const forge_plugin forge_plugin_entry = {
    FORGE_PLUGIN_HEAD,        .name = "postgres",
    .version = FORGE_VERSION, .summary = "A PostgreSQL database, for one history on many machines",
    .options = options,       .store = &sql_store,
    .validate = validate,     .close = sql_close};
