/* The checks of `forge plugin check`: the rules of the plugin header, tried on a real plugin. */
#pragma once

#include "base/error.h"
#include "host/instance.h"

/* What one check works with, in a child process of its own. */
typedef struct {
    Host *host; /* Its home lies in `folder`. */
    const Plugin *plugin;
    const cJSON *options;
    const char *sample;  /* Real input for an extractor. May be NULL. */
    const char *name;    /* Of letters, digits and '-', and shared with no other run. */
    const char *folder;  /* Empty at first, and named by the check's number. */
    double seconds;      /* The check's time limit. */
    const char *skipped; /* Set by a check that does not apply, to say why. */
    gboolean crashed;    /* Set by a check whose error is the crash of a process that it started. */
} Trial;

typedef struct {
    const char *name; /* NULL ends a table. */
    const char *rule;
    /* An error means that the rule is broken. */
    gboolean (*run)(Trial *trial, GError **error);
    gboolean basic; /* If it fails, later checks would only repeat the cause. */
} Check;

extern const Check common_checks[], extractor_checks[], store_checks[], strategy_checks[],
    runner_command_checks[], runner_file_checks[];

/* The sets of options (cJSON) to try: the user's and, for an extractor, guesses at the rest.
 * ERROR_USAGE if the plugin takes none of them. */
GPtrArray *trial_settings(const Trial *trial, GError **error);
/* Writes a file and the folders above it. */
static inline gboolean trial_write(const char *path, const char *data, size_t length,
                                   GError **error) {
    return file_write(path, data, length, WRITE_PLAIN, error);
}
/* Fails with the place where `found`, which may be NULL, first differs from `expected`. */
gboolean expect_text(const char *what, const char *found, const char *expected, GError **error);

/* TRUE if the condition holds; otherwise fails with the message. */
#define expect(condition, error, ...) ((condition) || fail((error), ERROR_FAILED, __VA_ARGS__))

/* Text that a shell, a glob, printf or SQL would change. */
#define AWKWARD_TEXT "it's \"a\" $b `c` \\d *?[e] %s_ ;&|<>#~ 算子"
