#include "connection.h"

#define SCHEMA_VERSION "1"

enum { MOST_SECONDS = 86400 };

/* The key starts with the id so that no planner takes it for a way to read a repository. */
#define RECORDS_TABLE                                                                        \
    "CREATE TABLE forge_records (id %1$s NOT NULL, repo %1$s NOT NULL, kind %1$s NOT NULL, " \
    "type %1$s NOT NULL, commit_hash %1$s NOT NULL, time_us BIGINT NOT NULL, "               \
    "document %2$s NOT NULL, PRIMARY KEY (id, repo))"

static forge_status execute(forge_context *ctx, const SqlStatement *statement, SqlCells *cells) {
    return sql_driver.run(ctx, ctx->state, statement, cells ? g_string_truncate(cells, 0) : NULL);
}

static forge_status execute_all(forge_context *ctx, const char *const *texts, size_t count) {
    forge_status status = FORGE_OK;
    for (size_t i = 0; i < count && texts[i] && status == FORGE_OK; i++)
        status = execute(ctx, SQL_PLAIN(texts[i]), NULL);
    return status;
}

/* Fails if the database has tables of another version. */
static forge_status find_schema(forge_context *ctx, gboolean *found) {
    g_autoptr(GString) cells = g_string_new(NULL);
    forge_status status = execute(ctx, SQL(sql_driver.find_table, "forge_schema"), cells);
    *found = cells->len > 0;
    if (status != FORGE_OK || !*found)
        return status;
    status = execute(
        ctx, SQL_PLAIN("SELECT COALESCE(CAST(MAX(version) AS TEXT), 'none') FROM forge_schema"),
        cells);
    if (status != FORGE_OK || g_str_equal(cells->str, SCHEMA_VERSION))
        return status;
    return ctx->fail(
        ctx, FORGE_FAILED,
        "the database has schema version %s, %s; this forge knows version " SCHEMA_VERSION
        ", and leaves it untouched",
        cells->str,
        g_ascii_strtoll(cells->str, NULL, 10) > 0 ? "from a newer forge" : "which no forge wrote");
}

static forge_status create_schema(forge_context *ctx) {
    g_autofree char *records =
        g_strdup_printf(RECORDS_TABLE, sql_driver.name_type, sql_driver.bytes_type);
    const char *const tables[] = {
        "CREATE TABLE forge_schema (version INTEGER NOT NULL)",
        ("INSERT INTO forge_schema VALUES (" SCHEMA_VERSION ")"),
        records,
        "CREATE INDEX forge_records_by_type ON forge_records (repo, kind, type, time_us, id)",
        "CREATE INDEX forge_records_by_commit ON forge_records (repo, commit_hash, time_us, id)",
    };
    gboolean found = FALSE;
    forge_status status = execute_all(ctx, sql_driver.begin, G_N_ELEMENTS(sql_driver.begin));
    if (status == FORGE_OK) /* Another process may have been first. */
        status = find_schema(ctx, &found);
    if (status == FORGE_OK && !found)
        status = execute_all(ctx, tables, G_N_ELEMENTS(tables));
    return status == FORGE_OK ? execute(ctx, SQL_PLAIN("COMMIT"), NULL) : status;
}

void sql_close(forge_context *ctx) {
    g_clear_pointer(&ctx->state, sql_driver.disconnect);
}

forge_status sql_open(forge_context *ctx) {
    if (ctx->state)
        return FORGE_OK;
    gboolean found = FALSE;
    forge_status status = sql_driver.connect(ctx, &ctx->state);
    if (status == FORGE_OK)
        status = find_schema(ctx, &found);
    if (status == FORGE_OK)
        status = sql_driver.accept(ctx, ctx->state);
    if (status == FORGE_OK && !found)
        status = create_schema(ctx);
    if (status != FORGE_OK)
        sql_close(ctx);
    return status;
}

forge_status sql_run(forge_context *ctx, const SqlStatement *statement, SqlCells *cells) {
    forge_status status = sql_open(ctx);
    if (status == FORGE_OK)
        status = execute(ctx, statement, cells);
    if (status != FORGE_OK)
        sql_close(ctx);
    return status;
}

forge_status sql_append(forge_context *ctx, const forge_record *record) {
    static const char insert[] =
        "INSERT INTO forge_records (id, repo, kind, type, commit_hash, time_us, document) "
        "VALUES ($1, $2, $3, $4, $5, " SQL_INTEGER("$6") ", $7) ON CONFLICT (id, repo) DO NOTHING";
    g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, (gint64)record->time);
    gboolean may_defer = ctx->service(ctx, "batch", 1) != NULL;
    forge_status status = sql_open(ctx);
    if (status == FORGE_OK && may_defer && !sql_driver.in_transaction(ctx->state))
        status = sql_run(ctx, SQL_PLAIN(sql_driver.begin[0]), NULL);
    if (status == FORGE_OK)
        status = sql_run(ctx,
                         SQL(insert, record->id, record->repo, record->kind, record->type,
                             record->commit, time, record->document),
                         NULL);
    if (status == FORGE_OK && !may_defer && sql_driver.in_transaction(ctx->state))
        status = sql_run(ctx, SQL_PLAIN("COMMIT"), NULL);
    return status;
}

forge_status sql_validate(forge_context *ctx) {
    double seconds = ctx->number(ctx, "timeout");
    return seconds >= 1 && seconds <= MOST_SECONDS
               ? FORGE_OK
               : ctx->fail(ctx, FORGE_INVALID, "timeout must be from 1 to %d seconds",
                           MOST_SECONDS);
}

gint64 sql_deadline(forge_context *ctx) {
    return g_get_monotonic_time() + (gint64)ctx->number(ctx, "timeout") * G_USEC_PER_SEC;
}
