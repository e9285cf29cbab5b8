/* The ancestors of a commit, read from git only as far back as they are asked for. */
#pragma once

#include "workspace/git.h"

typedef struct Landmark Landmark;
struct Landmark {
    const char *id;      /* The full hash. Outside git, "". */
    const char *subject; /* "" until lineage_name(). */
    gint64 time;         /* Of the commit, in seconds since 1970. */
    guint depth;         /* From 0 at the tip, in the order in which git lists them. */
    gint64 since;        /* The earliest time of this commit and those of less depth. */
    guint parent_count;
    gboolean has_runs;
    guint order;       /* From 1, set by lineage_arrange(). Parents come before their children. */
    gboolean on_trunk; /* First parents lead to it from the tip. Set with `order`. */
    guint index;       /* In Timeline.commits. */
};

typedef struct Lineage Lineage;

/* `tip` is a full hash. With NULL there is no git, and the line is made by lineage_append(). */
Lineage *lineage_new(Git git, const char *tip);
void lineage_free(Lineage *lineage);

/* Sets *found, to NULL if the hash, which may be short, is of no ancestor. Without `deepen` it
 * looks only among the commits that are read already. */
gboolean lineage_find(Lineage *lineage, const char *id, gboolean deepen, Landmark **found,
                      GError **error);
/* A stand-in for a commit, older than those before it. */
Landmark *lineage_append(Lineage *lineage, const char *subject, gint64 time);
/* Gives each commit its order. Call it once all are read. */
void lineage_arrange(Lineage *lineage);
/* Leaves in a set of Landmark only its line: the chain of ancestors that has the most of them. Only
 * along a chain does a fault stay once it is in; a side branch that forked earlier would look like
 * its fix. The newest that first parents lead to is always on it, so that a merge which nobody has
 * tested yet hides nothing. */
void lineage_trace(const Lineage *lineage, GHashTable *commits);
/* Reads the subjects of the commits with runs. */
gboolean lineage_name(Lineage *lineage, GError **error);
