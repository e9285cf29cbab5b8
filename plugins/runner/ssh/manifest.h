/* What forge has put into a remote folder or taken from it, and how both copies looked then. */
#pragma once

#include "../common/support.h"

#include <sys/stat.h>

#define NANOSECONDS G_GINT64_CONSTANT(1000000000)

/* A file of the far side. Any write changes one of these. */
typedef struct {
    guint64 inode, bytes;
    gint64 time; /* Nanoseconds, by its clock. */
} Imprint;

typedef struct {
    char kind;        /* 'f', 'd' or 'l', as find has them. */
    gboolean fetched; /* This version was made there, not here. */
    gboolean foreign; /* And so was every earlier one. */
    guint64 local;    /* Changes whenever the local file does. Zero: unknown. */
    gint64 written;   /* The local file's time. */
    Imprint remote;
} Entry;

typedef struct {
    char *generation; /* Tells this filling of the folder from all others. "" if there is none. */
    GHashTable *entries; /* A relative path to its Entry. */
    guint records;       /* In its file, those that later ones override too. */
} Manifest;

guint64 digest_of(const guint64 *numbers, size_t count);
GHashTable *entries_new(void);
void entries_set(GHashTable *entries, const char *path, const Entry *entry);
/* Its kind is zero for what is not mirrored, such as a socket. */
Entry entry_of_local(const struct stat *status);
gboolean imprint_equal(const Imprint *a, const Imprint *b);
/* Each reads what find and stat print, and moves *text past it and the space that follows. */
gint64 time_read(const char **text);
Imprint imprint_read(const char **text);
/* The next of the records that end with NUL, from *offset on. NULL after the last. */
const char *record_next(const char *data, size_t length, size_t *offset);

/* Excludes other threads and processes from the manifest in this folder, until the descriptor is
 * closed. Returns -1 on failure. */
int manifest_lock(forge_context *ctx, const char *folder, GError **error);
/* When the last sync that was completed began, in nanoseconds. */
gint64 manifest_last_sync(const char *folder);
void manifest_note_sync(const char *folder, struct timespec began);
/* One that is absent or damaged is empty. */
Manifest *manifest_load(const char *folder);
gboolean manifest_save(Manifest *manifest, const char *folder, GError **error);
/* Sets one entry, in the file too. */
gboolean manifest_add(Manifest *manifest, const char *folder, const char *path, const Entry *entry,
                      GError **error);
void manifest_free(Manifest *manifest);
