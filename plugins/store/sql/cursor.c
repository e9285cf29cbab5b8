/* A query is the merge of a few streams, each of which walks one range of one index, a page at a
 * time. So nothing is sorted, memory is flat, and no transaction stays open between calls. */
#include "connection.h"

enum { FIRST_PAGE_ROWS = 4, MOST_PAGE_ROWS = 1024, PAGE_BYTES = 1 << 20 };

#define PAGE(range)                                                                     \
    "SELECT id, kind, type, commit_hash, CAST(time_us AS TEXT) AS time_text, document " \
    "FROM forge_records WHERE repo = $1 AND " range                                     \
    " AND (time_us, id) < (" SQL_INTEGER("$4") ", $5) ORDER BY time_us DESC, id DESC "  \
                                               "LIMIT " SQL_INTEGER("$6")

static const char page_of_type[] = PAGE("kind = $2 AND type = $3");
/* `|| ''` keeps the planner off the other index. */
static const char page_of_commit[] = PAGE(
    "commit_hash = $7 AND kind || '' = COALESCE($2, kind) AND type || '' = COALESCE($3, type)");

static const char first_type_from[] = "SELECT kind, type FROM forge_records WHERE repo = $1 "
                                      "AND (kind, type) >= ($2, $3) ORDER BY kind, type LIMIT 1";
static const char stored_prefixes[] =
    "WITH RECURSIVE prefixes (prefix) AS (SELECT CAST($2 AS TEXT) UNION ALL "
    "SELECT substr(prefix, 1, length(prefix) - 1) FROM prefixes WHERE length(prefix) > 1) "
    "SELECT prefix FROM prefixes WHERE prefix <> '' AND (SELECT id FROM forge_records "
    "WHERE repo = $1 AND commit_hash = prefix ORDER BY time_us, id LIMIT 1) IS NOT NULL";

typedef struct {
    char *kind, *type, *commit; /* With a commit, the other two may be NULL. */
    SqlCells *page;
    size_t at; /* Where the page's next row starts. */
    guint rows_asked, rows_read;
    forge_record head; /* The row last read from the page. */
    gboolean spent;    /* It has been given out, or there is none yet. */
    gboolean ended;
} Stream;

typedef struct {
    const forge_query *query;
    GPtrArray *streams;
} Cursor;

static void stream_free(gpointer data) {
    Stream *stream = data;
    g_free(stream->kind);
    g_free(stream->type);
    g_free(stream->commit);
    g_string_free(stream->page, TRUE);
    g_free(stream);
}

static void add_stream(Cursor *cursor, const char *kind, const char *type, const char *commit) {
    Stream stream = {.kind = g_strdup(kind),
                     .type = g_strdup(type),
                     .commit = g_strdup(commit),
                     .page = g_string_new(NULL),
                     .head = {.id = "", .time = G_MAXINT64},
                     .spent = TRUE};
    g_ptr_array_add(cursor->streams, g_memdup2(&stream, sizeof stream));
}

static const char *take_cell(const SqlCells *cells, size_t *at) {
    const char *cell = cells->str + *at;
    *at += strlen(cell) + 1;
    return cell;
}

/* Pages start small, since most readers want one record, and grow while they stay light. */
static forge_status fetch_page(forge_context *ctx, const char *repo, Stream *stream) {
    size_t fitting = (size_t)stream->rows_read * PAGE_BYTES / MAX(stream->page->len, 1);
    guint rows = MIN(4 * stream->rows_asked, (guint)MIN(fitting, MOST_PAGE_ROWS));
    stream->rows_asked = MAX(rows, FIRST_PAGE_ROWS);
    stream->rows_read = 0;
    stream->at = 0;
    g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, (gint64)stream->head.time);
    g_autofree char *id = g_strdup(stream->head.id);
    g_autofree char *limit = g_strdup_printf("%u", stream->rows_asked);
    return sql_run(
        ctx,
        stream->commit
            ? SQL(page_of_commit, repo, stream->kind, stream->type, time, id, limit, stream->commit)
            : SQL(page_of_type, repo, stream->kind, stream->type, time, id, limit),
        stream->page);
}

static forge_status advance(forge_context *ctx, const char *repo, Stream *stream) {
    const SqlCells *page = stream->page;
    forge_status status =
        stream->rows_read == stream->rows_asked ? fetch_page(ctx, repo, stream) : FORGE_OK;
    stream->spent = FALSE;
    stream->ended = status != FORGE_OK || stream->at == page->len;
    if (stream->ended)
        return status;
    forge_record *head = &stream->head;
    *head = (forge_record){.size = sizeof *head, .repo = repo};
    head->id = take_cell(page, &stream->at);
    head->kind = take_cell(page, &stream->at);
    head->type = take_cell(page, &stream->at);
    head->commit = take_cell(page, &stream->at);
    head->time = g_ascii_strtoll(take_cell(page, &stream->at), NULL, 10);
    head->document = take_cell(page, &stream->at);
    stream->rows_read++;
    return FORGE_OK;
}

/* A stream for each length at which the commit is stored. */
static forge_status add_commit_streams(forge_context *ctx, Cursor *cursor) {
    const forge_query *query = cursor->query;
    g_autoptr(GString) cells = g_string_new(NULL);
    forge_status status = sql_run(ctx, SQL(stored_prefixes, query->repo, query->commit), cells);
    for (size_t at = 0; status == FORGE_OK && at < cells->len;)
        add_stream(cursor, query->kind, query->type, take_cell(cells, &at));
    return status;
}

/* A stream for each pair of kind and type, found by hopping along the index. */
static forge_status add_type_streams(forge_context *ctx, Cursor *cursor) {
    const forge_query *query = cursor->query;
    g_autoptr(GString) cells = g_string_new(NULL);
    g_autoptr(GString) kind = g_string_new(query->kind);
    g_autoptr(GString) type = g_string_new(NULL);
    for (;;) {
        forge_status status =
            sql_run(ctx, SQL(first_type_from, query->repo, kind->str, type->str), cells);
        if (status != FORGE_OK || !cells->len ||
            (query->kind && !g_str_equal(query->kind, cells->str)))
            return status;
        size_t at = 0;
        g_string_assign(kind, take_cell(cells, &at));
        g_string_assign(type, take_cell(cells, &at));
        if (!query->type || g_str_equal(query->type, type->str))
            add_stream(cursor, kind->str, type->str, NULL);
        /* The next text in order. Given `>`, SQLite would step through all that are equal. */
        g_string_append_c(type, '\1');
    }
}

static void finish(G_GNUC_UNUSED forge_context *ctx, void *opened) {
    Cursor *cursor = opened;
    g_ptr_array_unref(cursor->streams);
    g_free(cursor);
}

static forge_status query(forge_context *ctx, const forge_query *wanted, void **opened) {
    Cursor *cursor = g_new(Cursor, 1);
    *cursor = (Cursor){wanted, g_ptr_array_new_with_free_func(stream_free)};
    forge_status status = FORGE_OK;
    if (wanted->commit)
        status = add_commit_streams(ctx, cursor);
    else if (wanted->kind && wanted->type)
        add_stream(cursor, wanted->kind, wanted->type, NULL);
    else
        status = add_type_streams(ctx, cursor);
    if (status == FORGE_OK)
        *opened = cursor;
    else
        finish(ctx, cursor);
    return status;
}

static gboolean is_newer(const forge_record *a, const forge_record *b) {
    return a->time != b->time ? a->time > b->time : strcmp(a->id, b->id) > 0;
}

static forge_status next(forge_context *ctx, void *opened, forge_record *record) {
    Cursor *cursor = opened;
    Stream *newest = NULL;
    for (guint i = 0; i < cursor->streams->len; i++) {
        Stream *stream = cursor->streams->pdata[i];
        forge_status status = stream->spent ? advance(ctx, cursor->query->repo, stream) : FORGE_OK;
        if (status != FORGE_OK)
            return status;
        if (!stream->ended && (!newest || is_newer(&stream->head, &newest->head)))
            newest = stream;
    }
    if (!newest)
        return FORGE_DONE;
    newest->spent = TRUE;
    *record = newest->head;
    return FORGE_OK;
}

const forge_store sql_store = {.size = sizeof sql_store,
                               .open = sql_open,
                               .append = sql_append,
                               .query = query,
                               .next = next,
                               .finish = finish};
