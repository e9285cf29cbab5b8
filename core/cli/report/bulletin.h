/* Gathers what a report says into one document, which the page and the Markdown both show. Users'
 * text is only ever a value in it, never a key. */
#pragma once

#include "commits.h"
#include "frame/session.h"

typedef struct {
    const Session *session;
    const Timeline *timeline;
    Commits *commits;
    char *head;                  /* The newest commit to show. NULL outside git. */
    GPtrArray *bisects, *suites; /* Their records, the newest first. */
    cJSON *document;
} Bulletin;

/* Reads what HISTORY_FLAGS select. */
cJSON *bulletin_read(Session *session, GError **error);

/* Sets a member to the number of a commit, or with NULL to null. */
void bulletin_set_commit(const Bulletin *bulletin, cJSON *object, const char *key, const char *id);
/* Sets a member to the cause of a failure, which may be NULL, without what the step printed. */
void bulletin_set_cause(cJSON *object, const char *key, const char *failure);
/* Sets "archive" to the folder, which may be NULL, and "archive_absent" if it is not here. */
void bulletin_set_archive(cJSON *object, const char *folder);

/* The set of the variables in which these records differ. The others say nothing, and may be
 * private. */
GHashTable *bulletin_varying(GPtrArray *runs);
/* Sets "variables" to those of a run that are in the set. */
void bulletin_set_variables(cJSON *object, const cJSON *run, GHashTable *names);

/* The parts, each in the file of its name. */
void trends_add(const Bulletin *bulletin);
gboolean bisects_add(const Bulletin *bulletin, GError **error);
gboolean suites_add(const Bulletin *bulletin, GError **error);
gboolean red_cases_add(const Bulletin *bulletin, GError **error);
