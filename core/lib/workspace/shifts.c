#include "workspace/shifts.h"

#include "base/json.h"
#include "base/list.h"
#include "base/text.h"
#include "host/lock.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Lines of "<start> <end>" in nanoseconds. The name carries the format's version. */
#define SHIFTS_FILE "shifts.1"
/* A shift without its line has a file here, named "<start> <id>". The file's last change is the
 * end: it is a lock, and supervisors touch those when they have ended the steps of a dead forge. */
#define OPEN_FOLDER "open-shifts.1"
#define OWNED_FILE "owned.json"

struct Shift {
    Fd fd;
    gint64 start;
    char *open_path;
    Lock *open;
};

/* The time that the file system would give a change now. Once a file's time has been read, Linux
 * 6.13 and later make the next one exact; older kernels give the current tick. */
static gint64 file_time(Fd fd) {
    struct stat status = {0};
    fstat(fd, &status);
    futimens(fd, NULL);
    fstat(fd, &status);
    return file_nanoseconds(status.st_ctim);
}

/* The first may still be the tick that the latest change got. */
static gint64 time_after_all_changes(Fd fd) {
    gint64 first = file_time(fd), second = file_time(fd);
    return first == second ? second + 1 : second;
}

Shift *shift_begin(Host *host, const char *state_dir, GError **error) {
    g_autofree char *path = g_build_filename(state_dir, SHIFTS_FILE, NULL);
    Fd fd = file_create(path, O_WRONLY | O_APPEND, error);
    if (fd < 0)
        return NULL;
    gint64 start = time_after_all_changes(fd);
    g_autofree char *id = text_random_id();
    g_autofree char *open_path =
        g_strdup_printf("%s/" OPEN_FOLDER "/%" G_GINT64_FORMAT " %s", state_dir, start, id);
    Lock *open = lock_try(host, open_path, "steps", error);
    if (!open) {
        fd_close(fd);
        return NULL;
    }
    Shift *shift = g_new(Shift, 1);
    *shift = (Shift){fd, start, g_steal_pointer(&open_path), open};
    return shift;
}

void shift_end(Shift *shift) {
    /* The line end comes first too, so a line that a full disk cut short spoils no other. */
    g_autofree char *line = g_strdup_printf("\n%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n",
                                            shift->start, time_after_all_changes(shift->fd));
    if (fd_write(shift->fd, line, strlen(line)))
        unlink(shift->open_path);
    else
        utimensat(AT_FDCWD, shift->open_path, NULL, 0);
    lock_release(shift->open);
    g_free(shift->open_path);
    fd_close(shift->fd);
    g_free(shift);
}

static void add_open_shifts(GArray *times, const char *state_dir) {
    g_autofree char *folder = g_build_filename(state_dir, OPEN_FOLDER, NULL);
    g_autoptr(GPtrArray) names = file_list(folder);
    EACH (char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (stat(path, &status) == 0)
            g_array_append_vals(
                times,
                (gint64[]){g_ascii_strtoll(name, NULL, 10), file_nanoseconds(status.st_ctim) + 1},
                1);
    }
}

static GArray *read_shifts(const char *state_dir) {
    GArray *times = g_array_new(FALSE, FALSE, sizeof(gint64[2]));
    g_autofree char *path = g_build_filename(state_dir, SHIFTS_FILE, NULL);
    g_autofree char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    for (char *line = text, *end = NULL; line && (end = strchr(line, '\n')); line = end + 1) {
        gint64 shift[2];
        if (line == end)
            continue;
        shift[0] = g_ascii_strtoll(line, &line, 10);
        shift[1] = g_ascii_strtoll(line, &line, 10);
        if (line == end && shift[1] < G_MAXINT64)
            g_array_append_vals(times, shift, 1);
    }
    add_open_shifts(times, state_dir);
    return times;
}

static gboolean during_shift(const GArray *shifts, gint64 time) {
    for (guint i = shifts->len; i--;)
        if (g_array_index(shifts, gint64, 2 * i) <= time &&
            time < g_array_index(shifts, gint64, 2 * i + 1))
            return TRUE;
    return FALSE;
}

static char *owned_path(const char *state_dir) {
    return g_build_filename(state_dir, OWNED_FILE, NULL);
}

static GHashTable *read_owned(const char *state_dir) {
    GHashTable *owned = string_map_new();
    g_autofree char *path = owned_path(state_dir);
    g_autoptr(cJSON) note = json_load_state(path, NULL);
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, json_get(note, "paths"))
        if (cJSON_IsString(name))
            string_map_set(owned, name->valuestring, NULL);
    return owned;
}

void shifts_note_owned(const char *state_dir, GPtrArray *paths) {
    g_autofree char *path = owned_path(state_dir);
    g_autoptr(cJSON) note = file_exists(state_dir) ? json_load_state(path, NULL) : NULL;
    g_autoptr(cJSON) list = json_from_strings(paths);
    if (!note || (!paths->len && !note->child) ||
        cJSON_Compare(json_get(note, "paths"), list, TRUE))
        return;
    json_set(note, "paths", g_steal_pointer(&list));
    json_save_state(path, note, WRITE_ATOMIC, NULL);
}

GPtrArray *shifts_take_outputs(GPtrArray *paths, const char *root, const char *state_dir) {
    GPtrArray *outputs = strings_new();
    if (!paths->len)
        return outputs;
    g_autoptr(GArray) shifts = read_shifts(state_dir);
    g_autoptr(GHashTable) owned = read_owned(state_dir);
    for (guint i = paths->len; i--;) {
        g_autofree char *path = g_build_filename(root, paths->pdata[i], NULL);
        struct stat status;
        if (!g_hash_table_contains(owned, paths->pdata[i]) && lstat(path, &status) == 0 &&
            during_shift(shifts, file_nanoseconds(status.st_ctim))) {
            g_ptr_array_add(outputs, g_strdup(paths->pdata[i]));
            g_ptr_array_remove_index_fast(paths, i);
        }
    }
    g_ptr_array_sort(paths, strings_compare);
    return outputs;
}
