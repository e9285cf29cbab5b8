/* A store must give back what it was given. Each check writes under a repository name of its own,
 * so that no real history changes, even in a shared database. */
#include "conformance.h"

#include "base/list.h"
#include "base/text.h"
#include "frame/isolate.h"
#include "store/rows.h"

#include <string.h>

#define HASH "0123456789abcdef0123456789abcdef01234567"
#define OTHER_HASH "0123456fffffffffffffffffffffffffffffffff"
#define SECOND G_GINT64_CONSTANT(1000000)
#define EPOCH (1700000000 * SECOND)

enum { WRITERS = 4, RECORDS_PER_WRITER = 20, LONG_HISTORY = 300 };

/* What a check has stored, against which every query is compared. */
typedef struct {
    const Trial *trial;
    Instance *store;
    const char *repo;
    GPtrArray *records; /* forge_record */
    GStringChunk *texts;
} History;

static void history_clear(History *history) {
    g_clear_pointer(&history->store, instance_free);
    g_ptr_array_unref(history->records);
    g_string_chunk_free(history->texts);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

G_GNUC_PRINTF(2, 3) static const char *keep(History *history, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    return g_string_chunk_insert(history->texts, text);
}

static History history_new(const Trial *trial) {
    History history = {.trial = trial,
                       .records = g_ptr_array_new_with_free_func(g_free),
                       .texts = g_string_chunk_new(4096)};
    history.repo = keep(&history, "%s-%s", trial->name, strrchr(trial->folder, '/') + 1);
    return history;
}

static Instance *open_store(const Trial *trial, GError **error) {
    g_autoptr(Instance) store = instance_new(trial->host, trial->plugin, trial->options);
    gboolean opened = !trial->plugin->store.open || INSTANCE_CALL(store, error, store.open);
    return opened ? g_steal_pointer(&store) : NULL;
}

/* Adds a record to the history, but not to the store. Fields left out get ordinary values, and
 * `document` holds members to add. */
static const forge_record *invent(History *history, forge_record record) {
    guint number = history->records->len;
    record.size = sizeof record;
    record.id = keep(history, "%s-%u", history->repo, number);
    record.repo = record.repo ? record.repo : history->repo;
    record.kind = record.kind ? record.kind : "test";
    record.type = record.type ? record.type : "performance";
    record.commit = record.commit ? record.commit : HASH;
    record.time = record.time ? record.time : EPOCH + number * SECOND;
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(record.time / SECOND);
    g_autofree char *seconds = g_date_time_format(date, "%FT%T");
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    json_set_text(fields, "id", record.id);
    json_set_text(fields, "repo", record.repo);
    json_set_text(fields, "kind", record.kind);
    json_set_text(fields, "type", record.type);
    json_set_text(fields, "commit", record.commit);
    json_set_text(fields, "timestamp",
                  keep(history, "%s.%06dZ", seconds, (int)(record.time % SECOND)));
    g_autofree char *text = json_print(fields, FALSE);
    record.document = keep(history, "{%s%s", record.document ? record.document : "", text + 1);
    g_ptr_array_add(history->records, g_memdup2(&record, sizeof record));
    return history->records->pdata[number];
}

/* Opens the store on first use, and appends the history's records from `first` on. */
static gboolean append_from(History *history, guint first, GError **error) {
    if (!history->store && !(history->store = open_store(history->trial, error)))
        return FALSE;
    for (guint i = first; i < history->records->len; i++)
        if (!INSTANCE_CALL(history->store, error, store.append, history->records->pdata[i]))
            return FALSE;
    return TRUE;
}

/* An open cursor, with the records that it has yet to give. */
typedef struct {
    Instance *store;
    forge_query query;
    void *cursor;
    gboolean open, done;
    GPtrArray *due;
    forge_record found;
    const forge_record *expected; /* What `found` should be. */
} Reading;

static void reading_clear(Reading *reading) {
    if (reading->open) {
        reading->store->plugin->store.finish(instance_enter(reading->store), reading->cursor);
        instance_leave(reading->store, FORGE_OK, NULL);
    }
    g_clear_pointer(&reading->due, g_ptr_array_unref);
    reading->open = FALSE;
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static gboolean reading_start(Reading *reading, const History *history, forge_query query,
                              GError **error) {
    query.size = sizeof query;
    query.repo = query.repo ? query.repo : history->repo;
    *reading = (Reading){.store = history->store, .query = query, .due = g_ptr_array_new()};
    EACH (forge_record, record, history->records)
        if (row_matches(record, &query))
            g_ptr_array_add(reading->due, record);
    reading->open =
        INSTANCE_CALL(reading->store, error, store.query, &reading->query, &reading->cursor);
    return reading->open;
}

static gboolean expect_record(const Reading *reading, GError **error) {
    const forge_record *found = &reading->found, *expected = reading->expected;
    return expect_text("the id", found->id, expected->id, error) &&
           expect_text("the repo", found->repo, expected->repo, error) &&
           expect_text("the kind", found->kind, expected->kind, error) &&
           expect_text("the type", found->type, expected->type, error) &&
           expect_text("the commit", found->commit, expected->commit, error) &&
           expect(found->time == expected->time, error,
                  "the time %" G_GINT64_FORMAT " came back as %" G_GINT64_FORMAT, expected->time,
                  found->time) &&
           expect_text("the document", found->document, expected->document, error);
}

/* Takes the next record, which must be the newest of those due; equal times come in any order. */
static gboolean reading_step(Reading *reading, GError **error) {
    Instance *store = reading->store;
    reading->found = (forge_record){.size = sizeof(forge_record)};
    forge_status status =
        store->plugin->store.next(instance_enter(store), reading->cursor, &reading->found);
    if (!instance_leave(store, status, error))
        return FALSE;
    reading->done = status == FORGE_DONE;
    if (reading->done)
        return expect(!reading->due->len, error, "%u matching records are missing",
                      reading->due->len);
    const char *id = reading->found.id ? reading->found.id : "with no id";
    gint64 newest = 0;
    reading->expected = NULL;
    EACH (forge_record, record, reading->due) {
        newest = MAX(newest, record->time);
        reading->expected = g_str_equal(record->id, id) ? record : reading->expected;
    }
    g_ptr_array_remove_fast(reading->due, (void *)reading->expected);
    return expect(reading->expected, error, "record %s came twice, or does not match", id) &&
           expect(reading->expected->time == newest, error, "record %s came before a newer one",
                  id) &&
           expect_record(reading, error);
}

static gboolean expect_query(const History *history, forge_query query, GError **error) {
    g_auto(Reading) reading = {0};
    gboolean right = reading_start(&reading, history, query, error);
    while (right && !reading.done)
        right = reading_step(&reading, error);
    return right ||
           fail_within(error,
                       "query of kind %s, type %s, commit %s: ", query.kind ? query.kind : "any",
                       query.type ? query.type : "any", query.commit ? query.commit : "any");
}

static gboolean store_and_read(History *history, GError **error) {
    return append_from(history, 0, error) && expect_query(history, (forge_query){0}, error);
}

static gboolean check_empty(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    return store_and_read(&history, error);
}

static gboolean check_append(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    invent(&history, (forge_record){0});
    return store_and_read(&history, error);
}

static gboolean check_idempotent(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    /* These differ by their ids alone, and both must stay. */
    invent(&history, (forge_record){.time = EPOCH});
    invent(&history, (forge_record){.time = EPOCH});
    if (!append_from(&history, 0, error) || !store_and_read(&history, error))
        return FALSE;
    g_clear_pointer(&history.store, instance_free);
    return store_and_read(&history, error);
}

static gboolean check_order(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    const gint64 times[] = {EPOCH + 1, 999999999 * SECOND, 4200000000 * SECOND, EPOCH + 2, 1,
                            EPOCH};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        invent(&history, (forge_record){.time = times[i], .kind = i % 2 ? "test" : "suite"});
    /* More than a page of a store that fetches in pages, shuffled, with ties across their ends. */
    for (gint64 i = 0; i < LONG_HISTORY; i++)
        invent(&history, (forge_record){.time = EPOCH + i * 37 % 43 * SECOND});
    return store_and_read(&history, error);
}

static gboolean check_fields(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    static const char *const kinds[] = {NULL, "test", "bisect", "suite"};
    static const char *const types[] = {NULL,     "perf",   "Perf",
                                        "perf_2", "perf-2", ("../" AWKWARD_TEXT)};
    static const char *const commits[] = {NULL, HASH, OTHER_HASH};
    g_autoptr(GArray) queries = g_array_new(FALSE, FALSE, sizeof(forge_query));
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
        for (size_t t = 0; t < G_N_ELEMENTS(types); t++)
            for (size_t c = 0; c < G_N_ELEMENTS(commits); c++) {
                forge_query query = {.kind = kinds[k], .type = types[t], .commit = commits[c]};
                g_array_append_val(queries, query);
                if (k && t && c && (k + t + c) % 3)
                    invent(&history, (forge_record){
                                         .kind = kinds[k], .type = types[t], .commit = commits[c]});
            }
    gboolean right = append_from(&history, 0, error);
    for (guint i = 0; right && i < queries->len; i++)
        right = expect_query(&history, g_array_index(queries, forge_query, i), error);
    return right;
}

static gboolean check_repos(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    static const char *const endings[] = {"", "_a", "-a", "-A", "*", AWKWARD_TEXT};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        invent(&history, (forge_record){.repo = keep(&history, "%s%s", history.repo, endings[i])});
    if (!append_from(&history, 0, error))
        return FALSE;
    EACH (forge_record, record, history.records)
        if (!expect_query(&history, (forge_query){.repo = record->repo}, error))
            return fail_within(error, "in repository %s: ", record->repo);
    return TRUE;
}

static gboolean check_hashes(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    static const char long_hash[] = HASH "0123456789abcdef01234567";
    static const char *const commits[] = {HASH,      OTHER_HASH, "0123456", "01234567",
                                          "1234567", "",         long_hash};
    for (size_t i = 0; i < G_N_ELEMENTS(commits); i++)
        invent(&history, (forge_record){.commit = commits[i]});
    return store_and_read(&history, error) &&
           expect_query(&history, (forge_query){.commit = HASH}, error) &&
           expect_query(&history, (forge_query){.commit = OTHER_HASH}, error) &&
           expect_query(&history, (forge_query){.commit = long_hash}, error);
}

static gboolean check_documents(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    g_autofree char *filler = g_strnfill(2 << 20, 'x');
    const char *const members[] = {
        "\n\t\"z\" : 1 ,\r\n  \"a\":[ ],",
        "\"numbers\":[1.10,1E2,-0,0.30000000000000004,12345678901234567890],",
        "\"escapes\":\"\\u0000 \\u00e9 \\ud83d\\ude00 \\/ \\\\ \\\" \\n\",",
        "\"text\":\"算子 é 😀 '); -- %s %n $1 ? {x}\",",
        keep(&history, "\"long\":\"%s\",", filler),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        invent(&history, (forge_record){.document = members[i]});
    return store_and_read(&history, error);
}

static gboolean check_cursors(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    for (int i = 0; i < 8; i++)
        invent(&history, (forge_record){.type = i % 2 ? "odd" : "even"});
    g_auto(Reading) all = {0}, odd = {0}, dropped = {0};
    if (!append_from(&history, 0, error) ||
        !reading_start(&all, &history, (forge_query){.kind = "test"}, error) ||
        !reading_start(&odd, &history, (forge_query){.type = "odd"}, error) ||
        !reading_start(&dropped, &history, (forge_query){0}, error) ||
        !reading_step(&dropped, error))
        return FALSE;
    reading_clear(&dropped);
    while (!all.done) {
        invent(&history, (forge_record){.kind = "suite"});
        if (!reading_step(&all, error) || (!odd.done && !reading_step(&odd, error)) ||
            !append_from(&history, history.records->len - 1, error))
            return FALSE;
        if (!all.done && !expect_record(&all, error))
            return fail_within(error, "after other calls on the store, ");
    }
    return expect_query(&history, (forge_query){0}, error);
}

static gboolean check_contexts(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    g_autoptr(Instance) other = open_store(trial, error);
    for (guint turn = 0; other && turn < 4; turn++) {
        invent(&history, (forge_record){0});
        if (!append_from(&history, turn, error))
            return FALSE;
        Instance *writer = history.store;
        history.store = other;
        other = writer;
        if (!expect_query(&history, (forge_query){0}, error))
            return FALSE;
    }
    if (!other)
        return FALSE;
    g_clear_pointer(&other, instance_free);
    return expect_query(&history, (forge_query){0}, error);
}

typedef struct {
    Isolated job;
    History *history;
    guint number;
} Writer;

/* Appends its share, and the first records as all writers do. It ends without close(). A failure
 * is returned as text, so that an error in the parent means a crash. */
static char *write_share(void *user, G_GNUC_UNUSED GError **error) {
    const Writer *writer = user;
    GPtrArray *records = writer->history->records;
    g_autoptr(GError) cause = NULL;
    Instance *store = open_store(writer->history->trial, &cause);
    for (guint i = 0; !cause && i < records->len; i++)
        if (i < WRITERS || i % WRITERS == writer->number)
            INSTANCE_CALL(store, &cause, store.append, records->pdata[i]);
    return g_strdup(cause ? cause->message : "written");
}

static gboolean check_writers(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    for (int i = 0; i < WRITERS * RECORDS_PER_WRITER; i++)
        invent(&history, (forge_record){0});
    Writer writers[WRITERS];
    for (guint i = 0; i < WRITERS; i++) {
        writers[i] = (Writer){{.work = write_share,
                               .user = &writers[i],
                               .path = trial->plugin->path,
                               .seconds = trial->seconds},
                              &history,
                              i};
        if (!isolate_start(&writers[i].job, error))
            return FALSE;
    }
    for (guint i = 0; i < WRITERS; i++) {
        g_autofree char *done = isolate_finish(trial->host, &writers[i].job, error);
        trial->crashed = !done;
        if (!done || !expect(g_str_equal(done, "written"), error, "%s", done))
            return FALSE;
    }
    history.store = open_store(trial, error);
    return history.store && expect_query(&history, (forge_query){0}, error);
}

typedef struct {
    const History *history;
    Instance *store;
    guint number;
    GThread *thread;
} Sharer;

/* Returns a GError, or NULL. */
static gpointer append_share(gpointer user) {
    const Sharer *sharer = user;
    const GPtrArray *records = sharer->history->records;
    GError *cause = NULL;
    for (guint i = sharer->number; !cause && i < records->len; i += WRITERS)
        INSTANCE_CALL(sharer->store, &cause, store.append, records->pdata[i]);
    return cause;
}

static gboolean check_threads(Trial *trial, GError **error) {
    g_auto(History) history = history_new(trial);
    for (int i = 0; i < WRITERS * RECORDS_PER_WRITER; i++)
        invent(&history, (forge_record){0});
    Sharer sharers[WRITERS];
    guint count = 0;
    for (Instance *store; count < WRITERS && (store = open_store(trial, error)); count++) {
        sharers[count] = (Sharer){&history, store, count, NULL};
        sharers[count].thread = g_thread_new("writer", append_share, &sharers[count]);
    }
    for (guint i = 0; i < count; i++) {
        g_autoptr(GError) cause = g_thread_join(sharers[i].thread);
        instance_free(sharers[i].store);
        if (cause && !*error)
            *error = g_steal_pointer(&cause);
    }
    return !*error && (history.store = open_store(trial, error)) &&
           expect_query(&history, (forge_query){0}, error);
}

const Check store_checks[] = {
    {"empty", "It opens, and an unknown repository has no records", check_empty, TRUE},
    {"append", "A record comes back with every field", check_append, TRUE},
    {"idempotent", "Appending a record again changes nothing", check_idempotent, FALSE},
    {"order", "Records come newest first, to the microsecond", check_order, FALSE},
    {"query", "Kind, type and commit select exactly, alone and together", check_fields, FALSE},
    {"repositories", "Repositories with similar names stay apart", check_repos, FALSE},
    {"hashes", "A short hash matches as a prefix, and an empty one never", check_hashes, FALSE},
    {"documents", "Documents come back byte for byte", check_documents, FALSE},
    {"cursors", "Several cursors and appends do not disturb each other", check_cursors, FALSE},
    {"contexts", "A second context sees each record at once", check_contexts, FALSE},
    {"threads", "Contexts on several threads append at once", check_threads, FALSE},
    {"writers", "Concurrent writers that never close lose no record", check_writers, FALSE},
    {0},
};
