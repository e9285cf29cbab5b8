/* Small things that every part of a remote runner needs. */
#pragma once

#include <forge/plugin.h>
#include <glib.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The error's code is a forge_status. */
void remote_error(GError **error, forge_status status, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* FALSE, with an error that means "could not run". */
#define unavailable(error, ...) (remote_error((error), FORGE_UNAVAILABLE, __VA_ARGS__), FALSE)
/* Hands the error, which may be NULL, to the host. */
forge_status remote_status(forge_context *ctx, const GError *error);

/* An array that owns its strings. */
GPtrArray *words_new(void);
void words_add(GPtrArray *words, const char *const *more);
/* The array as a NULL-terminated list. It writes to the array, so no other thread may be using
 * that. */
const char *const *words_view(GPtrArray *words);
/* Appends a space and the text as one word of bash, in ASCII alone so that no locale matters. */
void request_add(GString *request, const char *text);
void request_add_byte(GString *request, char byte);
GString *request_new(const char *const *words);

/* Runs a program of this machine. Returns its exit status, or -1 if it had none. `out` receives
 * its output and `err` its errors; each may be NULL. */
int remote_call(forge_context *ctx, const char *const *argv, const char *const *env, GString *out,
                GString *err);
/* Whether a signal has told forge to give up the current open(), sync(), stat() or fetch(). */
gboolean remote_is_interrupted(forge_context *ctx);
/* ": " and the last lines of what a program printed, on one line, or "". */
char *remote_complaint(const GString *printed);
/* 16 random hex digits. */
char *remote_random_id(void);
