#include "base/file.h"

#include "base/error.h"
#include "base/list.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_close(Fd fd) {
    int cause = errno;
    close(fd);
    errno = cause;
}

void fd_clear(Fd *fd) {
    if (*fd >= 0)
        fd_close(*fd);
    *fd = -1;
}

char *fd_path(Fd fd) {
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

gboolean fd_write(Fd fd, const void *data, size_t length) {
    for (const char *rest = data; length;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, rest, length));
        if (written < 0)
            return FALSE;
        rest += written;
        length -= (size_t)written;
    }
    return TRUE;
}

gboolean fd_copy(Fd to, Fd from, gint64 offset, gint64 length) {
    off_t at = offset;
    ssize_t sent = 1;
    while (sent > 0 && at - offset < length)
        sent = sendfile(to, from, &at, (size_t)MIN(length - (at - offset), G_MAXINT / 2));
    return sent >= 0;
}

gboolean file_make_folder(const char *folder, GError **error) {
    return g_mkdir_with_parents(folder, 0700) == 0 || fail_errno(error, "cannot create %s", folder);
}

gboolean file_make_parent(const char *path, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    return file_make_folder(folder, error);
}

Fd file_create(const char *path, int flags, GError **error) {
    if (!file_make_parent(path, error))
        return -1;
    Fd fd = open(path, flags | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        error_set_errno(error, "cannot create %s", path);
    return fd;
}

gboolean file_write(const char *path, const char *data, size_t length, WriteMode mode,
                    GError **error) {
    if (mode == WRITE_PLAIN) {
        g_auto(Fd) file = file_create(path, O_WRONLY | O_TRUNC, error);
        return file >= 0 &&
               (fd_write(file, data, length) || fail_errno(error, "cannot write %s", path));
    }
    GFileSetContentsFlags flags =
        G_FILE_SET_CONTENTS_CONSISTENT |
        (mode == WRITE_DURABLE ? G_FILE_SET_CONTENTS_DURABLE : G_FILE_SET_CONTENTS_ONLY_EXISTING);
    return file_make_parent(path, error) &&
           g_file_set_contents_full(path, data, (gssize)length, flags, 0600, error);
}

static int unlock_entry(const char *path, const struct stat *status, int type,
                        G_GNUC_UNUSED struct FTW *place) {
    if ((type == FTW_D || type == FTW_DNR) && (status->st_mode & S_IRWXU) != S_IRWXU)
        chmod(path, S_IRWXU);
    return 0;
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place) {
    return remove(path);
}

gboolean file_remove_tree(const char *path, GError **error) {
    enum { OPEN_FOLDERS = 32 };
    if (rmdir(path) == 0)
        return TRUE;
    /* Installers leave read-only folders. */
    nftw(path, unlock_entry, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT);
    return nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) == 0 ||
           errno == ENOENT || fail_errno(error, "cannot remove %s", path);
}

Fd file_open_parent(const char *root, const char *relative, gboolean create) {
    g_auto(GStrv) parts = g_strsplit(relative, "/", -1);
    Fd folder = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    for (char **part = parts; folder >= 0 && part[0] && part[1]; part++) {
        if (!**part)
            continue;
        g_auto(Fd) above = folder;
        if (g_str_equal(*part, "..")) {
            errno = ENOTDIR;
            return -1;
        }
        if (create && mkdirat(above, *part, 0700) != 0 && errno != EEXIST)
            return -1;
        folder = openat(above, *part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    }
    return folder;
}

gboolean file_copy_below(Fd from, const char *root, const char *relative, mode_t mode) {
    g_autofree char *name = g_path_get_basename(relative);
    g_auto(Fd) folder = file_open_parent(root, relative, TRUE);
    g_auto(Fd) to =
        folder < 0 ? -1
                   : openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0777);
    if (to < 0 || fd_copy(to, from, 0, FD_TO_THE_END))
        return to >= 0;
    int cause = errno;
    unlinkat(folder, name, 0);
    errno = cause;
    return FALSE;
}

GPtrArray *file_list(const char *folder) {
    GPtrArray *names = strings_new();
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, strings_compare);
    return names;
}

gboolean file_append_line(const char *path, const char *text, WriteMode mode, GError **error) {
    g_autofree char *line = g_strconcat("\n", text, NULL);
    g_auto(Fd) file = file_create(path, O_WRONLY | O_APPEND, error);
    return file >= 0 && ((fd_write(file, line, strlen(line)) &&
                          (mode != WRITE_DURABLE || fdatasync(file) == 0)) ||
                         fail_errno(error, "cannot write %s", path));
}

gboolean file_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

mode_t file_mode_below(const char *root, const char *relative) {
    g_autofree char *name = g_path_get_basename(relative);
    g_auto(Fd) folder = file_open_parent(root, relative, FALSE);
    struct stat status;
    return folder >= 0 && fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode
                                                                                   : 0;
}

const char *path_below(const char *root, const char *path) {
    size_t length = strlen(root);
    if (strncmp(root, path, length) != 0)
        return NULL;
    return path[length] == '/' || path[length] == '\0' ? path + length : NULL;
}

gboolean path_matches_any(GPtrArray *globs, const char *path) {
    EACH (char, glob, globs)
        if (fnmatch(glob, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return TRUE;
    return FALSE;
}

char *path_escape_glob(const char *text) {
    GString *escaped = g_string_new(NULL);
    for (; *text; text++) {
        if (strchr("*?[\\", *text))
            g_string_append_c(escaped, '\\');
        g_string_append_c(escaped, *text);
    }
    return g_string_free(escaped, FALSE);
}

char *file_signature(const char *root, const char *path, gboolean with_mode) {
    g_autofree char *full = g_build_filename(root, path, NULL);
    struct stat status;
    if (lstat(full, &status) != 0)
        return g_strdup("");
    return g_strdup_printf("%jd %" G_GINT64_FORMAT " %o", (intmax_t)status.st_size,
                           file_nanoseconds(status.st_mtim), with_mode ? status.st_mode : 0);
}

gint64 file_nanoseconds(struct timespec time) {
    return time.tv_sec * G_GINT64_CONSTANT(1000000000) + time.tv_nsec;
}
