/* Files and paths. What forge creates is readable by its owner alone. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* `g_auto(Fd) fd = open(...)` closes itself. */
typedef int Fd;
void fd_close(Fd fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, fd_close, -1)
/* Closes *fd if it is open, and leaves -1. */
void fd_clear(Fd *fd);
/* A path by which this process and its children can open the file again. */
char *fd_path(Fd fd);
/* Writes everything, or returns FALSE with errno set. */
gboolean fd_write(Fd fd, const void *data, size_t length);

/* Copies `length` bytes from `offset` on, or all the rest if that is less. FALSE with errno set. */
gboolean fd_copy(Fd to, Fd from, gint64 offset, gint64 length);
#define FD_TO_THE_END G_MAXINT64

typedef enum {
    WRITE_PLAIN,  /* For a new file that nobody reads yet. */
    WRITE_ATOMIC, /* Readers see the old file or the new one. */
    WRITE_DURABLE /* And it survives a power cut. */
} WriteMode;

gboolean file_make_folder(const char *folder, GError **error);
gboolean file_make_parent(const char *path, GError **error);
/* Opens a file with open(2) flags, creating it and its folders. Returns -1 on failure. */
Fd file_create(const char *path, int flags, GError **error);
gboolean file_write(const char *path, const char *data, size_t length, WriteMode mode,
                    GError **error);
/* Adds a line. Its end comes first, so one that was cut short spoils no other. */
gboolean file_append_line(const char *path, const char *text, WriteMode mode, GError **error);
/* Removes a file or a folder with all that is in it, following no link. Absent is success. */
gboolean file_remove_tree(const char *path, GError **error);
/* Opens the folder that holds `relative`, below `root`, following no link on the way and creating
 * folders if asked. Returns -1 with errno set. */
Fd file_open_parent(const char *root, const char *relative, gboolean create);
/* Copies an open file to the new file `relative` below `root`, as file_open_parent() finds it.
 * FALSE with errno set. */
gboolean file_copy_below(Fd from, const char *root, const char *relative, mode_t mode);
/* The names in a folder, sorted; none if it cannot be read. */
GPtrArray *file_list(const char *folder);
gboolean file_exists(const char *path);
/* The st_mode of `relative` as file_open_parent() finds it, or zero if it is not there. */
mode_t file_mode_below(const char *root, const char *relative);
/* Size and time of a file, or "" if it is not there. Only `with_mode` does a chmod change it. */
char *file_signature(const char *root, const char *path, gboolean with_mode);
gint64 file_nanoseconds(struct timespec time);

/* The rest of `path` after the folder `root`: "" or "/...". NULL if it lies outside. */
const char *path_below(const char *root, const char *path);
/* Whether one of the globs matches the path or a folder above it. */
gboolean path_matches_any(GPtrArray *globs, const char *path);
/* The text with the special characters of a glob escaped. */
char *path_escape_glob(const char *text);
