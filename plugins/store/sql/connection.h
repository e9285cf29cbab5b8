/* The connection of a context, and the tables behind it. */
#pragma once

#include "sql.h"

/* Values travel as text. */
#define SQL_INTEGER(parameter) "CAST(CAST(" parameter " AS TEXT) AS BIGINT)"

/* Connects, and creates the tables if there are none. */
forge_status sql_open(forge_context *ctx);
/* Replaces `cells`, which may be NULL. After a failure, the next call connects again. */
forge_status sql_run(forge_context *ctx, const SqlStatement *statement, SqlCells *cells);
forge_status sql_append(forge_context *ctx, const forge_record *record);
