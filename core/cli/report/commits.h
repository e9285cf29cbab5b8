/* The commits that a report names. Each stands once in its document, and is known by its number. */
#pragma once

#include "history/history.h"

typedef struct Commits Commits;

/* Those of the timeline keep their index. `list` gets [short id, subject, time] for each. */
Commits *commits_new(Git git, const Timeline *timeline, cJSON *list);
void commits_free(Commits *commits);

/* Reads the subjects of these ids, all at once. Call it before any of them is referred to. */
gboolean commits_learn(Commits *commits, GPtrArray *ids, GError **error);
/* The commit's number, or null for NULL and "". One that does not exist is listed by its id alone.
 */
cJSON *commits_refer(Commits *commits, const char *id);

/* Maps the history of `tips`, back to the oldest of `members`, to places that rise from 1. */
GHashTable *commits_order(const Commits *commits, GPtrArray *tips, GPtrArray *members,
                          GError **error);
/* Zero if the commit has no place. */
guint commits_place(GHashTable *order, const char *id);
/* Whether `id` is in good..bad. FALSE if git cannot tell. */
gboolean commits_between(Commits *commits, const char *good, const char *bad, const char *id);
