/* The subjects of many commits, in few runs of git. */
#pragma once

#include "workspace/git.h"

/* `time` is the commit's, in seconds since 1970. */
typedef void (*SubjectFn)(void *user, const char *id, const char *subject, gint64 time);

/* `ids` are full hashes. Those that git lacks are passed over. */
gboolean subjects_read(Git git, GPtrArray *ids, SubjectFn each, void *user, GError **error);
