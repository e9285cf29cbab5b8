/* Small conversions of text for people and for file names. */
#pragma once

#include <glib.h>

/* The shortest decimal that reads back as the same double. */
char *text_from_number(double value);
/* Reads a whole decimal number, NaN or infinity, with spaces around it allowed. */
gboolean text_to_number(const char *text, double *value);
/* "3.2s", "4m 05s" or "1h 20m". */
char *text_from_seconds(double seconds);
/* " (did you mean 'x'?)" for the name closest to `typed`, or "". */
char *text_suggest(const char *typed, GPtrArray *names);
/* " (did you mean 'x'?)", or else "; <label>: a, b, c". */
char *text_offer(const char *typed, const char *label, GPtrArray *names);
/* "a, b, c and 7 more", or "none". */
char *text_list(GPtrArray *names, guint most);
/* Whether the name can be one part of a path without leaving its folder. */
gboolean text_is_file_name(const char *name);
#define TEXT_FILE_NAME_RULE \
    "becomes a file's name, so it cannot be empty, start with '.', hold '/' or pass 120 bytes"
/* Whether a shell reads the text as one plain word. */
gboolean text_is_shell_word(const char *text);
/* The text as one shell word, quoted only if it must be. */
char *text_shell_quote(const char *text);
/* Lower case with '_' and '-' dropped, so that MatMulV3 equals mat_mul_v3. */
char *text_fold_name(const char *name);
/* Whether the name matches a pattern with *, ? and [set]. */
gboolean text_matches(const char *pattern, const char *name);
/* 24 hex digits that identify a NULL-terminated list of strings. */
char *text_digest(const char *first, ...) G_GNUC_NULL_TERMINATED;
/* 16 random hex digits. */
char *text_random_id(void);
/* The local time in ISO 8601, with microseconds and the offset. */
char *text_timestamp(void);
/* Frees *slot and stores `text`, which it takes. */
void text_replace(char **slot, char *text);
