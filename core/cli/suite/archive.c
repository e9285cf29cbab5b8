#include "archive.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "fingerprint.h"
#include "host/files.h"
#include "host/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In each folder of a correlation id that forge made. Nothing without it is ever pruned. */
#define MARK_FILE ".forge-archive"
#define DATE_FORMAT "%Y-%m-%d"

enum { META_FORMAT = 1 };

struct Archive {
    Host *host;
    const Config *config;
    char *folder;  /* Of the correlation id. */
    cJSON *common; /* What every meta.json has. */
    GMutex lock;
    gboolean made;
    GPtrArray *attempts; /* Their folders. */
};

/* The repository for which forge made the folder, or NULL. */
static char *owner_of(const char *folder) {
    g_autofree char *path = g_build_filename(folder, MARK_FILE, NULL);
    g_autoptr(cJSON) mark = json_load_state(path, NULL);
    return g_strdup(json_text(mark, "repo", NULL));
}

Archive *archive_new(const Session *session, const cJSON *record) {
    Host *host = session->cli->host;
    Archive *archive = g_new(Archive, 1);
    *archive = (Archive){.host = host,
                         .config = session->config,
                         .common = cJSON_CreateObject(),
                         .attempts = strings_new(),
                         .folder = g_strdup_printf("%s/%.10s/%s", session->config->archive.dir,
                                                   json_text(record, "timestamp", ""),
                                                   host->correlation_id)};
    /* Each repository prunes by its own rule, so none shares the folder of another. */
    g_autofree char *owner = owner_of(archive->folder);
    if (owner && !g_str_equal(owner, session->config->name))
        text_replace(&archive->folder,
                     g_strconcat(archive->folder, ".", session->config->name, NULL));
    g_mutex_init(&archive->lock);
    cJSON_AddNumberToObject(archive->common, "format", META_FORMAT);
    json_set_text(archive->common, "run_id", json_text(record, "id", ""));
    trace_stamp(host, archive->common);
    json_copy_members(archive->common, record,
                      ARGS("repo", "commit", "dirty", "timestamp", "variables"));
    json_set(archive->common, "environment",
             fingerprint_environment(json_text(record, "machine", "")));
    return archive;
}

void archive_free(Archive *archive) {
    g_mutex_clear(&archive->lock);
    g_ptr_array_unref(archive->attempts);
    cJSON_Delete(archive->common);
    g_free(archive->folder);
    g_free(archive);
}

static gboolean make_run_folder(Archive *archive, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&archive->lock);
    if (archive->made || !file_make_parent(archive->folder, error))
        return archive->made;
    if (mkdir(archive->folder, 0700) != 0)
        return archive->made =
                   errno == EEXIST || fail_errno(error, "cannot create %s", archive->folder);
    g_autoptr(cJSON) mark = cJSON_CreateObject();
    json_set_text(mark, "repo", archive->config->name);
    g_autofree char *path = g_build_filename(archive->folder, MARK_FILE, NULL);
    return archive->made = json_save_state(path, mark, WRITE_PLAIN, error);
}

/* The case's folder or, if an earlier attempt has that, attempt-N inside it. */
static char *make_attempt_folder(Archive *archive, const char *id, GError **error) {
    if (!make_run_folder(archive, error))
        return NULL;
    g_autofree char *folder = g_build_filename(archive->folder, id, NULL);
    for (guint number = 2; mkdir(folder, 0700) != 0; number++) {
        if (errno != EEXIST) {
            error_set_errno(error, "cannot create %s", folder);
            return NULL;
        }
        text_replace(&folder, g_strdup_printf("%s/%s/attempt-%u", archive->folder, id, number));
    }
    return g_steal_pointer(&folder);
}

typedef struct {
    const char *root, *into;
    gint64 since;
    GError *error;
} Capture;

static void capture_file(void *user, const forge_file *file) {
    Capture *capture = user;
    const char *relative = path_below(capture->root, file->path);
    g_auto(Fd) folder = relative && *relative && !capture->error
                            ? file_open_parent(capture->root, relative, FALSE)
                            : -1;
    g_auto(Fd) source = folder < 0 ? -1
                                   : openat(folder, strrchr(relative, '/') + 1,
                                            O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (source < 0 || fstat(source, &status) != 0 || !S_ISREG(status.st_mode) ||
        file_nanoseconds(status.st_ctim) < capture->since)
        return;
    if (!file_copy_below(source, capture->into, relative, S_IRUSR | S_IWUSR) && errno != EEXIST)
        error_set_errno(&capture->error, "cannot copy %s to %s", file->path, capture->into);
}

GPtrArray *archive_patterns(Resolver *resolver) {
    GPtrArray *patterns = strings_new();
    EACH (char, written, resolver->task->captures) {
        char *pattern = resolve_text(resolver, "on_fail.capture", written, EXPAND_GLOB, NULL);
        if (pattern)
            g_ptr_array_add(patterns, pattern);
    }
    return patterns;
}

char *archive_capture(Archive *archive, const char *id, const char *root, GPtrArray *captures,
                      gint64 since, GError **error) {
    g_autofree char *folder = make_attempt_folder(archive, id, error);
    g_autofree char *into = folder ? g_build_filename(folder, "artifacts", NULL) : NULL;
    if (!into || !file_make_folder(into, error))
        return NULL;
    g_autofree char *base = path_escape_glob(root);
    Capture capture = {root, into, since, NULL};
    EACH (char, written, captures) {
        g_autofree char *pattern = g_canonicalize_filename(written, base);
        if (capture_is_confined(written) && !capture.error &&
            !files_stat(pattern, capture_file, &capture, error))
            return NULL;
    }
    if (capture.error)
        g_propagate_error(error, capture.error);
    return capture.error ? NULL : g_steal_pointer(&folder);
}

static gboolean write_text(const char *folder, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *masked = mask_text(text);
    return file_write(path, masked, strlen(masked), WRITE_PLAIN, error);
}

static gboolean write_json(const char *folder, const char *name, const cJSON *document,
                           GError **error) {
    g_autofree char *text = json_print(document, TRUE);
    return write_text(folder, name, text, error);
}

static gboolean keep_fixtures(const Archive *archive, const char *folder, GPtrArray *fixtures,
                              cJSON *meta, GError **error) {
    g_autofree char *digest = fixtures_digest(fixtures, error);
    g_autofree char *into = g_build_filename(folder, "inputs", NULL);
    if (!digest || (fixtures->len && !file_make_folder(into, error)))
        return FALSE;
    json_set_text(meta, "fixture_sha", digest);
    cJSON *omitted = cJSON_AddArrayToObject(meta, "fixtures_omitted");
    double room = archive->config->archive.most_fixture_bytes;
    EACH (Fixture, fixture, fixtures) {
        gboolean fits = (double)fixture->bytes <= room;
        if (!fits)
            cJSON_AddItemToArray(omitted, cJSON_CreateString(fixture->name));
        else if (!fixture_copy(fixture, into, error))
            return FALSE;
        room -= fits ? (double)fixture->bytes : 0;
    }
    return TRUE;
}

static void describe_case(cJSON *object, const char *folder, const Failure *failure) {
    g_autofree char *artifacts = g_build_filename(folder, "artifacts", NULL);
    json_set_text(object, "test_case_id", failure->id);
    json_set(object, "pass", cJSON_CreateFalse());
    json_set_text(object, "failed_expect", failure->failed_expect);
    json_set_text(object, "artifact_dir", artifacts);
}

static gboolean write_hint(const Archive *archive, const char *folder, const Failure *failure,
                           GError **error) {
    g_autoptr(GString) detail = g_string_new(failure->detail);
    g_string_replace(detail, "\n", "\n    ", 0);
    g_autofree char *expectation = g_strdelimit(g_strdup(failure->failed_expect), "\r\n", ' ');
    g_autofree char *text =
        g_strdup_printf("# %s\n\n- failed_expect: %s\n- correlation_id: %s\n- commit: %s\n"
                        "- fault_signature: (to be filled in on review)\n- lesson_id: (to be "
                        "filled in on review)\n\n"
                        "What happened:\n\n    %s\n\nTo reproduce it:\n\n    %s\n",
                        failure->id, expectation, archive->host->correlation_id,
                        json_text(archive->common, "commit", ""), detail->str, failure->reproduce);
    return write_text(folder, "lesson_hint.md", text, error);
}

gboolean archive_describe(Archive *archive, const char *folder, const Failure *failure,
                          GError **error) {
    g_autofree char *log_path = g_strdup_printf("%s/%s.log", folder, failure->id);
    g_auto(Fd) log = file_create(log_path, O_WRONLY, error);
    if (log < 0 || !(fd_copy(log, failure->log, failure->log_start, FD_TO_THE_END) ||
                     fail_errno(error, "cannot write %s", log_path)))
        return FALSE;
    g_autoptr(cJSON) meta = cJSON_Duplicate(archive->common, TRUE);
    json_set_text(meta, "verdict", NULL);
    describe_case(meta, folder, failure);
    cJSON_AddNumberToObject(meta, "attempt", failure->attempt);
    json_set_text(meta, "detail", failure->detail);
    json_set_text(meta, "reproduce", failure->reproduce);
    cJSON *entry = json_append_object(cJSON_AddArrayToObject(meta, "cases"));
    json_set_text(entry, "id", failure->id);
    describe_case(entry, folder, failure);
    if (!keep_fixtures(archive, folder, failure->fixtures, meta, error) ||
        !write_json(folder, "meta.json", meta, error) ||
        !write_hint(archive, folder, failure, error))
        return FALSE;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&archive->lock);
    g_ptr_array_add(archive->attempts, g_strdup(folder));
    return trace_note(archive->host, "archive", archive->config->name, folder, failure->id, error);
}

static gboolean give_verdict(const char *folder, const char *verdict, GError **error) {
    g_autofree char *path = g_build_filename(folder, "meta.json", NULL);
    g_autoptr(cJSON) meta = json_load_state(path, error);
    if (meta)
        cJSON_ReplaceItemInObjectCaseSensitive(meta, "verdict", cJSON_CreateString(verdict));
    return meta && write_json(folder, "meta.json", meta, error);
}

static void prune_day(const Archive *archive, const char *day) {
    g_autoptr(GPtrArray) names = file_list(day);
    gboolean pruned = FALSE;
    EACH (char, name, names) {
        g_autofree char *folder = g_build_filename(day, name, NULL);
        g_autofree char *owner = owner_of(folder);
        if (g_strcmp0(owner, archive->config->name) != 0 ||
            g_file_test(folder, G_FILE_TEST_IS_SYMLINK))
            continue;
        g_autoptr(GError) error = NULL;
        pruned = TRUE;
        if (!file_remove_tree(folder, &error))
            host_say(archive->host, SAY_WARNING, "%s", error->message);
    }
    if (pruned)
        rmdir(day);
}

static void prune(const Archive *archive) {
    const ArchiveConfig *settings = &archive->config->archive;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GDateTime) oldest =
        settings->keep_days ? g_date_time_add_days(now, -(gint)MIN(settings->keep_days, 100000))
                            : NULL;
    if (!oldest)
        return;
    g_autofree char *limit = g_date_time_format(oldest, DATE_FORMAT);
    g_autoptr(GPtrArray) days = file_list(settings->dir);
    EACH (char, name, days) {
        g_autofree char *day = g_build_filename(settings->dir, name, NULL);
        if (text_matches("[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]", name) &&
            strcmp(name, limit) < 0 && !g_file_test(day, G_FILE_TEST_IS_SYMLINK))
            prune_day(archive, day);
    }
}

gboolean archive_finish(Archive *archive, const char *verdict, const cJSON *document,
                        GError **error) {
    prune(archive);
    EACH (char, folder, archive->attempts)
        if (!give_verdict(folder, verdict, error))
            return FALSE;
    /* Several runs may share one correlation id. */
    g_autofree char *path = g_build_filename(archive->folder, "verdict.json", NULL);
    for (guint number = 2; file_exists(path); number++)
        text_replace(&path, g_strdup_printf("%s/verdict-%u.json", archive->folder, number));
    return !archive->attempts->len ||
           write_json(archive->folder, strrchr(path, '/') + 1, document, error);
}
