#include "group.h"

typedef enum { WAITING, LEADING, COMMITTED, RETURNED } State;

typedef struct {
    const char *database;
    const SqlStatement *statement;
    State state;
    GCond changed;
} Request;

/* Contexts have nothing else in common. */
static GMutex guard;
static GQueue waiting = G_QUEUE_INIT;
static gboolean has_leader;

static forge_status commit_together(forge_context *ctx, const GPtrArray *group) {
    forge_status status = sql_driver.run(ctx, ctx->state, SQL_PLAIN("BEGIN IMMEDIATE"), NULL);
    for (guint i = 0; i < group->len && status == FORGE_OK; i++)
        status = sql_driver.run(ctx, ctx->state, ((Request *)group->pdata[i])->statement, NULL);
    return status == FORGE_OK ? sql_driver.run(ctx, ctx->state, SQL_PLAIN("COMMIT"), NULL) : status;
}

static void take_followers(GPtrArray *group, const char *database) {
    for (GList *item = waiting.head, *next = NULL; item; item = next) {
        next = item->next;
        if (g_str_equal(((Request *)item->data)->database, database)) {
            g_ptr_array_add(group, item->data);
            g_queue_delete_link(&waiting, item);
        }
    }
}

static void tell(Request *request, State state) {
    request->state = state;
    g_cond_signal(&request->changed);
}

/* Called with the guard, which it lets go while it writes. */
static void lead(forge_context *ctx, Request *own) {
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    g_ptr_array_add(group, own);
    take_followers(group, own->database);
    g_mutex_unlock(&guard);
    forge_status status = commit_together(ctx, group);
    if (status != FORGE_OK)
        sql_driver.run(ctx, ctx->state, SQL_PLAIN("ROLLBACK"), NULL);
    g_mutex_lock(&guard);
    for (guint i = 0; i < group->len; i++)
        tell(group->pdata[i], status == FORGE_OK ? COMMITTED : RETURNED);
}

forge_status group_commit(forge_context *ctx, const char *database, const SqlStatement *statement) {
    Request request = {.database = database, .statement = statement};
    g_cond_init(&request.changed);
    g_mutex_lock(&guard);
    request.state = has_leader ? WAITING : LEADING;
    if (has_leader)
        g_queue_push_tail(&waiting, &request);
    has_leader = TRUE;
    while (request.state == WAITING)
        g_cond_wait(&request.changed, &guard);
    forge_status status = FORGE_OK;
    if (request.state == LEADING) {
        if (waiting.length) {
            lead(ctx, &request);
        } else {
            g_mutex_unlock(&guard);
            status = sql_driver.run(ctx, ctx->state, statement, NULL);
            g_mutex_lock(&guard);
        }
        has_leader = waiting.length > 0;
        if (has_leader)
            tell(g_queue_pop_head(&waiting), LEADING);
    }
    g_mutex_unlock(&guard);
    g_cond_clear(&request.changed);
    /* Each member of a group that failed tries alone, and so learns its own cause. */
    return request.state == RETURNED ? sql_driver.run(ctx, ctx->state, statement, NULL) : status;
}
