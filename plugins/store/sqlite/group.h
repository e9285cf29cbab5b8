/* Group commit, which SQLite lacks: appends that threads of this process make at the same
 * time share one transaction, and so one wait for the disk. None returns before that is over. */
#pragma once

#include "../sql/sql.h"

/* Runs the statement on ctx->state, or lets another context with the same `database` run it. */
forge_status group_commit(forge_context *ctx, const char *database, const SqlStatement *statement);
