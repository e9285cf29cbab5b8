/* Suite files, read into cases. */
#pragma once

#include "config/config.h"

/* Those of a suite file, and those that a case has beside a task's. */
extern const forge_option file_keys[], case_keys[];

/* One entry of a file's `cases`. */
typedef struct {
    const char *id;
    const cJSON *node;
    Problems *problems; /* Of its file. */
    const char *suite, *folder;
    gboolean foreign; /* Its file is of the user's checkout, and another commit is tested. */
    gboolean faulty;  /* It was read with a mistake, so its steps cannot be planned. */
    gboolean critical;
    GPtrArray *tags, *fixtures;
    Task *setup, *body, *teardown; /* The first and last may be NULL. */
    const cJSON *expect;
} Definition;

/* A definition with one value for each name of its matrix. */
typedef struct {
    const Definition *definition;
    char *id;
    GPtrArray *values; /* Names and values in turn. */
} Case;

typedef struct {
    GPtrArray *cases; /* Case, in the order of the files. */
    GHashTable *by_id;
    GPtrArray *names; /* Of the suites. */
    GPtrArray *files, *definitions;
    GStringChunk *texts; /* Those of the cases' values that no file has as they are. */
} Cases;

/* The files that the config's `suites` match below `repo_path`. */
GPtrArray *cases_find_files(const Config *config, const char *repo_path, GError **error);
/* Mistakes are left for cases_report() to pass on. */
Cases *cases_read(const Config *config, GPtrArray *files, GError **error);
/* Fails if the config or any file has a mistake, with all of them. */
gboolean cases_report(const Cases *cases, const Config *config, GError **error);
void cases_free(Cases *cases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cases, cases_free)

/* Whether `pattern` is the case's id or that of its definition, or a glob that matches the id. */
gboolean case_is_named(const Case *item, const char *pattern);
gboolean case_is_allowed_flake(const Case *item, const Policy *policy);
/* Its matrix values, {case_id}, {suite_dir} and {sandbox}. */
GHashTable *case_variables(const Case *item, const char *sandbox);

static inline const Step *case_last_step(const Case *item) {
    const GPtrArray *steps = item->definition->body->steps;
    return steps->pdata[steps->len - 1];
}
