#include "manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* Records that end with NUL: the generation, then entries, of which a later one overrides an
 * earlier. The name carries the format's version. */
#define MANIFEST_FILE "manifest.1"
#define LOCK_FILE "lock"

GHashTable *entries_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void entries_set(GHashTable *entries, const char *path, const Entry *entry) {
    g_hash_table_replace(entries, g_strdup(path), g_memdup2(entry, sizeof *entry));
}

static gint64 nanoseconds(struct timespec time) {
    return time.tv_sec * NANOSECONDS + time.tv_nsec;
}

guint64 digest_of(const guint64 *numbers, size_t count) {
    guint64 digest = 0;
    while (count--)
        digest = (digest ^ *numbers++) * G_GUINT64_CONSTANT(0x9E3779B97F4A7C15) + 1;
    return digest;
}

Entry entry_of_local(const struct stat *status) {
    const guint64 parts[] = {status->st_ino, (guint64)status->st_size, status->st_mode,
                             (guint64)nanoseconds(status->st_mtim),
                             (guint64)nanoseconds(status->st_ctim)};
    mode_t mode = status->st_mode;
    return (Entry){.kind = (char)(S_ISREG(mode)   ? 'f'
                                  : S_ISDIR(mode) ? 'd'
                                  : S_ISLNK(mode) ? 'l'
                                                  : 0),
                   .local = S_ISDIR(mode) ? 1 : digest_of(parts, G_N_ELEMENTS(parts)),
                   .written = nanoseconds(status->st_mtim)};
}

gboolean imprint_equal(const Imprint *a, const Imprint *b) {
    return a->inode == b->inode && a->bytes == b->bytes && a->time == b->time;
}

static void skip_word(const char **text) {
    *text += strcspn(*text, " ");
    *text += **text == ' ';
}

static guint64 number_read(const char **text) {
    guint64 number = g_ascii_strtoull(*text, NULL, 10);
    skip_word(text);
    return number;
}

gint64 time_read(const char **text) {
    char *digit = NULL;
    gint64 time = g_ascii_strtoll(*text, &digit, 10);
    time = CLAMP(time, 0, G_MAXINT64 / NANOSECONDS / 2) * NANOSECONDS;
    digit += *digit == '.';
    for (gint64 unit = NANOSECONDS / 10; g_ascii_isdigit(*digit); unit /= 10)
        time += unit * (*digit++ - '0');
    skip_word(text);
    return time;
}

Imprint imprint_read(const char **text) {
    Imprint imprint = {.inode = number_read(text)};
    imprint.bytes = number_read(text);
    imprint.time = time_read(text);
    return imprint;
}

const char *record_next(const char *data, size_t length, size_t *offset) {
    const char *record = *offset < length ? data + *offset : NULL;
    const char *end = record ? memchr(record, '\0', length - *offset) : NULL;
    *offset = end ? (size_t)(end + 1 - data) : length;
    return end ? record : NULL;
}

int manifest_lock(forge_context *ctx, const char *folder, GError **error) {
    enum { PAUSE_MICROSECONDS = 10000, TRIES_FOR_A_LOOK = 30 };
    g_autofree char *path = g_build_filename(folder, LOCK_FILE, NULL);
    int fd = g_mkdir_with_parents(folder, 0700) == 0
                 ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)
                 : -1;
    for (guint tries = 1; fd >= 0; tries++, g_usleep(PAUSE_MICROSECONDS)) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0)
            return fd;
        if (errno != EWOULDBLOCK || (tries % TRIES_FOR_A_LOOK == 0 && remote_is_interrupted(ctx)))
            break;
    }
    remote_error(error, FORGE_UNAVAILABLE, "cannot lock %s: %s", path, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

/* The lock's own time keeps it. */
gint64 manifest_last_sync(const char *folder) {
    g_autofree char *path = g_build_filename(folder, LOCK_FILE, NULL);
    struct stat status;
    return stat(path, &status) == 0 ? nanoseconds(status.st_mtim) : 0;
}

void manifest_note_sync(const char *folder, struct timespec began) {
    g_autofree char *path = g_build_filename(folder, LOCK_FILE, NULL);
    utimensat(AT_FDCWD, path, (const struct timespec[]){began, began}, 0);
}

static void write_entry(gpointer path, gpointer data, gpointer text) {
    const Entry *entry = data;
    g_string_append_printf(text,
                           "%c%c %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT
                           " %" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT " %s",
                           entry->kind,
                           entry->foreign   ? '!'
                           : entry->fetched ? '<'
                                            : '>',
                           entry->local, (guint64)entry->written, entry->remote.inode,
                           entry->remote.bytes, (guint64)entry->remote.time, (const char *)path);
    g_string_append_c(text, '\0');
}

static gboolean read_entry(const char *record, GHashTable *entries) {
    if (!*record || !strchr("fdl", *record) || !record[1] || !strchr("!<>", record[1]))
        return FALSE;
    Entry entry = {.kind = record[0], .fetched = record[1] != '>', .foreign = record[1] == '!'};
    skip_word(&record);
    entry.local = number_read(&record);
    entry.written = (gint64)number_read(&record);
    entry.remote.inode = number_read(&record);
    entry.remote.bytes = number_read(&record);
    entry.remote.time = (gint64)number_read(&record);
    entries_set(entries, record, &entry);
    return *record != '\0';
}

Manifest *manifest_load(const char *folder) {
    g_autofree char *path = g_build_filename(folder, MANIFEST_FILE, NULL);
    g_autofree char *data = NULL;
    size_t length = 0, offset = 0;
    g_file_get_contents(path, &data, &length, NULL);
    const char *generation = record_next(data, length, &offset);
    GHashTable *entries = entries_new();
    gboolean sound = generation && data[length - 1] == '\0';
    guint records = 0;
    for (const char *record; sound && (record = record_next(data, length, &offset)); records++)
        sound = read_entry(record, entries);
    if (!sound)
        g_hash_table_remove_all(entries);
    return g_memdup2(&(Manifest){g_strdup(sound ? generation : ""), entries, records},
                     sizeof(Manifest));
}

gboolean manifest_save(Manifest *manifest, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, MANIFEST_FILE, NULL);
    g_autoptr(GString) text = g_string_append_c(g_string_new(manifest->generation), '\0');
    g_hash_table_foreach(manifest->entries, write_entry, text);
    manifest->records = g_hash_table_size(manifest->entries);
    return g_file_set_contents_full(path, text->str, (gssize)text->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

gboolean manifest_add(Manifest *manifest, const char *folder, const char *path, const Entry *entry,
                      GError **error) {
    g_autofree char *file = g_build_filename(folder, MANIFEST_FILE, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    write_entry((char *)path, (Entry *)entry, text);
    entries_set(manifest->entries, path, entry);
    manifest->records++;
    int fd = open(file, O_WRONLY | O_APPEND | O_CLOEXEC);
    gboolean written = (fd >= 0 && write(fd, text->str, text->len) == (ssize_t)text->len) ||
                       unavailable(error, "cannot write %s: %s", file, g_strerror(errno));
    if (fd >= 0)
        close(fd);
    return written;
}

void manifest_free(Manifest *manifest) {
    g_hash_table_unref(manifest->entries);
    g_free(manifest->generation);
    g_free(manifest);
}
