/* Keeps the records in one SQLite file, in WAL mode. */
#include "../path.h"
#include "../sql/sql.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

enum { RETRY_MICROSECONDS = 1000 };

typedef struct {
    char *path;
    sqlite3 *database;
    GHashTable *statements; /* SQL text to sqlite3_stmt. */
    gint64 deadline;
} Link;

/* SQLite's own handler backs off to 100 ms, and so starves beside a busy writer. */
static int wait_for_lock(void *user, G_GNUC_UNUSED int attempts) {
    const Link *link = user;
    if (g_get_monotonic_time() > link->deadline)
        return FALSE;
    g_usleep(RETRY_MICROSECONDS);
    return TRUE;
}

static forge_status explain(forge_context *ctx, const Link *link, int code) {
    gboolean may_pass = code == SQLITE_BUSY || code == SQLITE_FULL || code == SQLITE_IOERR ||
                        code == SQLITE_CANTOPEN || code == SQLITE_PROTOCOL;
    return ctx->fail(ctx, may_pass ? FORGE_UNAVAILABLE : FORGE_FAILED, "%s: %s", link->path,
                     sqlite3_errmsg(link->database));
}

static void finalize(gpointer statement) {
    sqlite3_finalize(statement);
}

/* SQLite would let everyone read a new file. Its other files take the mode of this one. */
static gboolean create_private(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return FALSE;
    /* Closing a file that exists would drop this process's locks on it. */
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return file >= 0 ? close(file) == 0 : errno == EEXIST;
}

static forge_status connect_file(forge_context *ctx, void **made) {
    Link *link = *made = g_new0(Link, 1);
    link->path = store_path(ctx);
    link->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    if (!create_private(link->path))
        return ctx->fail(ctx, FORGE_UNAVAILABLE, "cannot create %s: %s", link->path,
                         g_strerror(errno));
    int code = sqlite3_open_v2(link->path, &link->database,
                               SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    if (code != SQLITE_OK)
        return explain(ctx, link, code);
    sqlite3_busy_handler(link->database, wait_for_lock, link);
    sqlite3_db_config(link->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    return FORGE_OK;
}

static int prepare(Link *link, const SqlStatement *statement, sqlite3_stmt **prepared) {
    *prepared = g_hash_table_lookup(link->statements, statement->sql);
    int code = SQLITE_OK;
    if (!*prepared && (code = sqlite3_prepare_v2(link->database, statement->sql, -1, prepared,
                                                 NULL)) == SQLITE_OK)
        g_hash_table_insert(link->statements, g_strdup(statement->sql), *prepared);
    for (int i = 0; code == SQLITE_OK && i < statement->count; i++) {
        /* To SQLite, $2 is a name and not a position. */
        char name[sizeof "$-2147483648"];
        g_snprintf(name, sizeof name, "$%d", i + 1);
        code = sqlite3_bind_text(*prepared, sqlite3_bind_parameter_index(*prepared, name),
                                 statement->values[i], -1, SQLITE_STATIC);
    }
    return code;
}

static int step_to_end(Link *link, const SqlStatement *statement, SqlCells *cells) {
    sqlite3_stmt *prepared = NULL;
    int code = prepare(link, statement, &prepared);
    if (code != SQLITE_OK)
        return code;
    while ((code = sqlite3_step(prepared)) == SQLITE_ROW)
        for (int i = 0; i < sqlite3_column_count(prepared); i++) {
            const char *text = (const char *)sqlite3_column_text(prepared, i);
            sql_cells_add(cells, text ? text : "");
        }
    sqlite3_reset(prepared);
    return code;
}

static forge_status run(forge_context *ctx, void *opened, const SqlStatement *statement,
                        SqlCells *cells) {
    Link *link = opened;
    int moved = 0;
    sqlite3_file_control(link->database, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (moved)
        return ctx->fail(ctx, FORGE_UNAVAILABLE, "%s was moved or removed while in use",
                         link->path);
    link->deadline = sql_deadline(ctx);
    int code = step_to_end(link, statement, cells);
    /* Where waiting could deadlock, as in the switch to WAL, SQLite calls no handler. */
    while (code == SQLITE_BUSY && wait_for_lock(link, 0))
        code = step_to_end(link, statement, cells);
    return code == SQLITE_DONE ? FORGE_OK : explain(ctx, link, code);
}

static gboolean in_transaction(void *opened) {
    return !sqlite3_get_autocommit(((Link *)opened)->database);
}

static forge_status accept_file(forge_context *ctx, void *opened) {
    Link *link = opened;
    sqlite3_db_config(link->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    /* Large pages, which only a new file gets, take a quarter off a scan. */
    static const char *const settings[] = {"PRAGMA page_size = 16384", "PRAGMA synchronous = EXTRA",
                                           "PRAGMA journal_mode = WAL"};
    forge_status status = FORGE_OK;
    for (size_t i = 0; i < G_N_ELEMENTS(settings) && status == FORGE_OK; i++)
        status = run(ctx, link, SQL_PLAIN(settings[i]), NULL);
    return status;
}

static void disconnect(void *opened) {
    Link *link = opened;
    g_hash_table_unref(link->statements);
    sqlite3_close(link->database);
    g_free(link->path);
    g_free(link);
}

const SqlDriver sql_driver = {
    .connect = connect_file,
    .accept = accept_file,
    .run = run,
    .in_transaction = in_transaction,
    .disconnect = disconnect,
    .find_table = "SELECT name FROM sqlite_master WHERE name = $1",
    .begin = {"BEGIN IMMEDIATE"},
    .name_type = "TEXT",
    .bytes_type = "TEXT",
};

static const forge_option options[] = {
    {.name = "path",
     .type = FORGE_OPTION_TEXT,
     .fallback = "results.db",
     .help = "The file, absolute, from ~ or relative to FORGE_HOME, on a local disk"},
    SQL_TIMEOUT_OPTION("Seconds to wait for another process's lock"),
    {0},
};

const forge_plugin forge_plugin_entry = {
    FORGE_PLUGIN_HEAD,        .name = "sqlite",
    .version = FORGE_VERSION, .summary = "One SQLite file, quick with a long history",
    .options = options,       .store = &sql_store,
    .validate = sql_validate, .close = sql_close};
