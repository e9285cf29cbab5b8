/* Reads the files of one folder. Each that is damaged is named to the user. */
#pragma once

#include <forge/plugin.h>

#include <glib.h>
#include <limits.h>

typedef struct {
    forge_context *ctx;
    char *folder;
    GTimeZone *zone; /* Of timestamps that have none. */
    /* What the last record points into. */
    char name[NAME_MAX + 1];
    char *document, *id;
    forge_json *root;
} Reader;

/* Takes `folder`. */
Reader reader_new(forge_context *ctx, char *folder);
void reader_clear(Reader *reader);

/* Each fills `record`, but for its repo, until the next call. This one reads the name alone, and
 * is FALSE for an imported file. */
gboolean reader_glance(Reader *reader, const char *file, forge_record *record);
gboolean reader_read(Reader *reader, const char *file, forge_record *record);
