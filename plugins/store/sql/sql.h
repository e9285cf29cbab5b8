/* A store over an SQL database. A plugin brings the driver; the tables and queries are here. */
#pragma once

#include <forge/plugin.h>

#include <glib.h>

/* Parameters are written $1, $2 and so on. Every value is text, on the way in and out. */
typedef struct {
    const char *sql;
    const char *const *values; /* NULL stands for SQL's NULL. */
    int count;
} SqlStatement;

#define SQL(text, ...)                                           \
    (&(SqlStatement){(text), (const char *const[]){__VA_ARGS__}, \
                     (int)G_N_ELEMENTS(((const char *const[]){__VA_ARGS__}))})
#define SQL_PLAIN(text) (&(SqlStatement){.sql = (text)})

/* The cells of a result, row after row, each ended by a NUL. */
typedef GString SqlCells;

static inline void sql_cells_add(SqlCells *cells, const char *text) {
    if (cells)
        g_string_append_len(cells, text, (gssize)strlen(text) + 1);
}

/* A failure is FORGE_UNAVAILABLE if it may pass by itself, and FORGE_FAILED if it is a refusal. */
typedef struct {
    /* Writes nothing to the database. Sets *link on failure too, if there is one to close. */
    forge_status (*connect)(forge_context *ctx, void **link);
    /* Prepares a database that is known not to be a newer forge's. */
    forge_status (*accept)(forge_context *ctx, void *link);
    /* Outside a transaction, FORGE_OK means that the change is on disk. `cells` may be NULL. */
    forge_status (*run)(forge_context *ctx, void *link, const SqlStatement *statement,
                        SqlCells *cells);
    gboolean (*in_transaction)(void *link);
    void (*disconnect)(void *link);
    const char *find_table; /* Gives a row if there is a table named $1. */
    const char *begin[2];   /* Starts a transaction, one process at a time. May end with NULL. */
    const char *name_type;  /* For text that sorts by its bytes. */
    const char *bytes_type; /* For any bytes but NUL. */
} SqlDriver;

/* Each plugin defines its own. */
extern const SqlDriver sql_driver;

/* For its forge_plugin. */
extern const forge_store sql_store;
forge_status sql_validate(forge_context *ctx);
void sql_close(forge_context *ctx);

/* A row for its option table. */
#define SQL_TIMEOUT_OPTION(help) \
    { "timeout", FORGE_OPTION_INTEGER, 0, "10", NULL, (help) }
/* When a wait that starts now ends, as g_get_monotonic_time() counts. */
gint64 sql_deadline(forge_context *ctx);
