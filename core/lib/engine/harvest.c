#include "engine/harvest.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "host/files.h"
#include "host/options.h"
#include "results/extract.h"

#include <fcntl.h>

#include <sys/stat.h>

#include <unistd.h>

/* Hundreds of old files are the folders that a profiler leaves, and it appends to none. */
enum { ENDING_BYTES = 64 * 1024, MOST_ENDINGS = 256 };

typedef struct {
    Place *place;
    char *pattern;
    GHashTable *old;     /* "version path" of each file that does not count. */
    GPtrArray *marked;   /* The listing before the current attempt. */
    GHashTable *endings; /* The local path of an old file to its Ending, to tell an append. */
} Watch;

typedef struct {
    guint64 bytes;
    char digest[2 * 16 + 1];
} Ending;

struct Harvest {
    GPtrArray *watches;
    GHashTable *copies;
    gint64 start;
};

static void watch_free(gpointer data) {
    Watch *watch = data;
    g_free(watch->pattern);
    g_hash_table_unref(watch->endings);
    g_hash_table_unref(watch->old);
    g_clear_pointer(&watch->marked, g_ptr_array_unref);
    g_free(watch);
}

Harvest *harvest_new(void) {
    Harvest *harvest = g_new0(Harvest, 1);
    harvest->watches = g_ptr_array_new_with_free_func(watch_free);
    harvest->copies = string_map_new();
    harvest->start = files_clock();
    return harvest;
}

void harvest_free(Harvest *harvest) {
    g_ptr_array_unref(harvest->watches);
    g_hash_table_unref(harvest->copies);
    g_free(harvest);
}

void harvest_note_copy(Harvest *harvest, const char *local) {
    string_map_set(harvest->copies, local, NULL);
}

static Watch *find_watch(const Harvest *harvest, const Place *place, const char *pattern) {
    EACH (Watch, watch, harvest->watches)
        if (watch->place == place && g_str_equal(watch->pattern, pattern))
            return watch;
    return NULL;
}

static char *identity(const PlaceFile *file) {
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s", file->version, file->path);
}

/* A digest of what the file holds just before `offset`. */
static char *digest_before(const char *path, guint64 offset) {
    size_t length = (size_t)MIN(offset, ENDING_BYTES);
    g_autofree guchar *bytes = g_malloc(ENDING_BYTES);
    g_auto(Fd) fd = open(path, O_RDONLY | O_CLOEXEC);
    gboolean whole =
        fd >= 0 && pread(fd, bytes, length, (off_t)(offset - length)) == (ssize_t)length;
    return whole && length && bytes[length - 1] == '\n'
               ? g_compute_checksum_for_data(G_CHECKSUM_MD5, bytes, length)
               : NULL;
}

/* Makes old what the pattern finds now, except the untouched files of `spared`. */
static gboolean age_files(Harvest *harvest, Watch *watch, GPtrArray *spared, GError **error) {
    g_autoptr(GPtrArray) files = place_stat(watch->place, watch->pattern, error);
    if (!files)
        return FALSE;
    EACH (PlaceFile, file, files) {
        if (spared && place_listing_has(spared, file))
            continue;
        g_hash_table_add(watch->old, identity(file));
        if (files->len > MOST_ENDINGS)
            continue;
        g_autofree char *local = place_fetch(watch->place, file->path, error);
        if (!local)
            return FALSE;
        if (watch->place->mirrors)
            harvest_note_copy(harvest, local);
        g_autofree char *digest = digest_before(local, file->bytes);
        Ending *ending = g_new(Ending, 1);
        ending->bytes = file->bytes;
        g_strlcpy(ending->digest, digest ? digest : "", sizeof ending->digest);
        g_hash_table_replace(watch->endings, g_steal_pointer(&local), ending);
    }
    return TRUE;
}

gboolean harvest_watch(Harvest *harvest, const Plan *plan, GError **error) {
    EACH (ResultPath, path, plan->result_paths) {
        if (path->option->type != FORGE_OPTION_RESULT_FILES ||
            find_watch(harvest, plan->place, path->pattern))
            continue;
        Watch *watch = g_new(Watch, 1);
        *watch = (Watch){.place = plan->place,
                         .pattern = g_strdup(path->pattern),
                         .endings = string_map_new(),
                         .old = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
        g_ptr_array_add(harvest->watches, watch);
        if (!age_files(harvest, watch, NULL, error))
            return FALSE;
    }
    return TRUE;
}

gboolean harvest_mark(Harvest *harvest, GError **error) {
    EACH (Watch, watch, harvest->watches) {
        g_clear_pointer(&watch->marked, g_ptr_array_unref);
        if (!(watch->marked = place_stat(watch->place, watch->pattern, error)))
            return FALSE;
    }
    return TRUE;
}

gboolean harvest_discard(Harvest *harvest, GError **error) {
    EACH (Watch, watch, harvest->watches)
        if (!age_files(harvest, watch, watch->marked, error))
            return FALSE;
    return TRUE;
}

/* A path that has a capture in it could not be watched from the start, so its age decides. */
static gboolean is_old(const Watch *watch, const PlaceFile *file, double elapsed) {
    g_autofree char *id = identity(file);
    return watch ? g_hash_table_contains(watch->old, id) : file->age > elapsed;
}

static GPtrArray *gather(const Harvest *harvest, Place *place, const ResultPath *path,
                         GError **error) {
    gboolean must_be_new = path->option->type == FORGE_OPTION_RESULT_FILES;
    const Watch *watch = must_be_new ? find_watch(harvest, place, path->pattern) : NULL;
    g_autoptr(GPtrArray) files = place_stat(place, path->pattern, error);
    if (!files)
        return NULL;
    double elapsed = files_seconds_since(harvest->start);
    g_autoptr(GPtrArray) gathered = strings_new();
    gboolean any_old = FALSE;
    EACH (PlaceFile, file, files) {
        if (!extractor_takes_file(path->option,
                                  &(forge_file){.path = file->path, .match = file->match}))
            continue;
        if (must_be_new && is_old(watch, file, elapsed)) {
            any_old = TRUE;
            continue;
        }
        g_autofree char *local = place_fetch(place, file->path, error);
        if (!local)
            return NULL;
        gboolean copied = !place->mirrors && g_hash_table_contains(harvest->copies, local);
        if (must_be_new && copied && is_old(NULL, file, elapsed))
            any_old = TRUE;
        else
            g_ptr_array_add(gathered, g_steal_pointer(&local));
    }
    if (gathered->len)
        return g_steal_pointer(&gathered);
    error_set(error, ERROR_FAILED, "result file %s %s%s", path->pattern,
              any_old      ? "is stale: this run did not write it"
              : files->len ? "holds no file named "
                           : "is missing",
              !any_old && files->len ? path->option->choices : "");
    return NULL;
}

/* How much of the file is what it held before the run: zero unless it has grown from that. */
static guint64 old_length(const Watch *watch, const char *path) {
    const Ending *ending = watch ? g_hash_table_lookup(watch->endings, path) : NULL;
    struct stat status;
    if (!ending || stat(path, &status) != 0 || (guint64)status.st_size <= ending->bytes)
        return 0;
    g_autofree char *digest = digest_before(path, ending->bytes);
    return g_strcmp0(digest, ending->digest) == 0 ? ending->bytes : 0;
}

typedef struct {
    const char *option;
    const char *path; /* NULL if no file has grown. */
    guint64 old_length;
    guint files; /* All that are read. */
} Growth;

static gboolean read_new_part(Instance *extractor, Extraction request, const Growth *growth,
                              Measurement *into, GError **error) {
    if (growth->files > 1)
        return fail(error, ERROR_FAILED,
                    "%s begins with the rows of an earlier run, which can be left out only where "
                    "one file is read; "
                    "remove it before each run, or set result.append to false if it is rewritten",
                    growth->path);
    g_autofree char *name = NULL;
    g_auto(Fd) file = open(growth->path, O_RDONLY | O_CLOEXEC);
    g_auto(Fd) old_part = g_file_open_tmp(NULL, &name, error);
    if (old_part < 0 || unlink(name) != 0 ||
        !fd_copy(old_part, file, 0, (gint64)growth->old_length))
        return old_part >= 0 && fail_errno(error, "cannot copy %s", growth->path);
    g_autoptr(Instance) earlier = request.earlier =
        instance_new(extractor->host, extractor->plugin, extractor->options);
    GPtrArray *copy = strings_new();
    g_ptr_array_add(copy, fd_path(old_part));
    instance_set_files(earlier, growth->option, copy);
    return extract_results(extractor, &request, into, error);
}

static gboolean same_values(const Measurement *a, const Measurement *b) {
    EACH (Series, series, a->series) {
        const Series *other = measurement_find(b, series->name);
        if (!other || other->value != series->value)
            return FALSE;
    }
    return a->series->len == b->series->len;
}

/* An append and a rewrite that starts with the same rows leave the same file. Unless the config
 * says which it was, both readings must agree. */
static gboolean read_grown(Instance *extractor, const Extraction *request, const Growth *growth,
                           Measurement *into, GError **error) {
    if (!read_new_part(extractor, *request, growth, into, error))
        return json_get(request->options, "append") || growth->files > 1
                   ? FALSE
                   : fail_within(error, "in the rows added to %s: ", growth->path);
    g_autoptr(Measurement) whole = measurement_new();
    if (json_get(request->options, "append") ||
        (extract_results(extractor, request, whole, NULL) && same_values(into, whole)))
        return TRUE;
    measurement_clear(into);
    return fail(error, ERROR_FAILED,
                "%s begins with what it held before this run; set result.append to true if the "
                "test adds to it, "
                "so that only the new rows count, or to false if it rewrites it",
                growth->path);
}

gboolean harvest_read(Harvest *harvest, Engine *engine, const Plan *plan, const char *output,
                      Measurement *into, GError **error) {
    g_autoptr(Instance) extractor = instance_new(engine->host, plan->extractor, plan->options);
    Extraction request = {
        .options = plan->options, .output = output, .op = plan->op, .filter = plan->filter};
    gboolean rewritten =
        json_get(plan->options, "append") && !option_flag(result_keys, plan->options, "append");
    Growth growth = {0};
    EACH (ResultPath, path, plan->result_paths) {
        GPtrArray *files = gather(harvest, plan->place, path, error);
        if (!files)
            return FALSE;
        instance_set_files(extractor, path->option->name, files);
        growth.files += files->len;
        EACH (char, file, files) {
            guint64 length =
                rewritten ? 0 : old_length(find_watch(harvest, plan->place, path->pattern), file);
            if (length)
                growth = (Growth){path->option->name, file, length, growth.files};
        }
    }
    return growth.path ? read_grown(extractor, &request, &growth, into, error)
                       : extract_results(extractor, &request, into, error);
}
