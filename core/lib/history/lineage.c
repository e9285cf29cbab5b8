#include "history/lineage.h"

#include "base/list.h"
#include "workspace/commit_table.h"
#include "workspace/subjects.h"

#include <string.h>

enum { FIRST_READ = 512, GROWTH = 3 };

struct Lineage {
    Git git;
    gboolean in_git;
    GStringChunk *strings;
    GPtrArray *commits; /* Landmark, by depth. */
    GHashTable *by_id;
    GPtrArray *frontier; /* The ids from which git is to go on. */
};

Lineage *lineage_new(Git git, const char *tip) {
    Lineage *lineage = g_new(Lineage, 1);
    *lineage = (Lineage){.git = git,
                         .in_git = tip != NULL,
                         .strings = g_string_chunk_new(1 << 16),
                         .commits = g_ptr_array_new_with_free_func(g_free),
                         .by_id = commit_table_new(),
                         .frontier = g_ptr_array_new()};
    if (tip)
        g_ptr_array_add(lineage->frontier, g_string_chunk_insert(lineage->strings, tip));
    return lineage;
}

void lineage_free(Lineage *lineage) {
    g_hash_table_unref(lineage->by_id);
    g_ptr_array_unref(lineage->commits);
    g_ptr_array_unref(lineage->frontier);
    g_string_chunk_free(lineage->strings);
    g_free(lineage);
}

static Landmark *add(Lineage *lineage, const char *id, gint64 time) {
    guint depth = lineage->commits->len;
    const Landmark *newer = depth ? lineage->commits->pdata[depth - 1] : NULL;
    Landmark *commit = g_new(Landmark, 1);
    *commit = (Landmark){.id = id,
                         .subject = "",
                         .time = time,
                         .depth = depth,
                         .since = newer ? MIN(newer->since, time) : time};
    g_ptr_array_add(lineage->commits, commit);
    return commit;
}

Landmark *lineage_append(Lineage *lineage, const char *subject, gint64 time) {
    Landmark *commit = add(lineage, "", time);
    commit->subject = g_string_chunk_insert(lineage->strings, subject);
    return commit;
}

/* Its parents' ids follow its own in memory. */
static const char *next_id(const char *id) {
    return id + strlen(id) + 1;
}

/* `line` is the commit's time, its id and those of its parents. */
static void add_line(Lineage *lineage, char *line) {
    char *id = NULL;
    gint64 time = g_ascii_strtoll(line, &id, 10);
    guint parents = 0;
    for (char *space = ++id; (space = strchr(space, ' ')); parents++)
        *space++ = '\0';
    if (g_hash_table_contains(lineage->by_id, id))
        return;
    Landmark *commit = add(lineage, id, time);
    commit->parent_count = parents;
    g_hash_table_insert(lineage->by_id, id, commit);
    for (const char *parent = next_id(id); parents--; parent = next_id(parent))
        g_ptr_array_add(lineage->frontier, (char *)parent);
}

/* In git's default order, which unlike --topo-order need not walk the whole history first. */
static gboolean read_more(Lineage *lineage, GError **error) {
    g_autofree char *most =
        g_strdup_printf("--max-count=%u", MAX(FIRST_READ, GROWTH * lineage->commits->len));
    g_autoptr(GPtrArray) args = strings_borrow(ARGS("rev-list", "--timestamp", "--parents", most));
    g_ptr_array_extend(args, lineage->frontier, NULL, NULL);
    g_ptr_array_add(args, "--");
    g_autofree char *text = git_line(lineage->git, strings_view(args), error);
    if (!text)
        return FALSE;
    char *rest = NULL;
    for (char *line = strtok_r(g_string_chunk_insert(lineage->strings, text), "\n", &rest); line;
         line = strtok_r(NULL, "\n", &rest))
        add_line(lineage, line);
    guint unread = 0;
    EACH (char, id, lineage->frontier)
        if (!g_hash_table_contains(lineage->by_id, id))
            lineage->frontier->pdata[unread++] = id;
    g_ptr_array_set_size(lineage->frontier, (gint)unread);
    return TRUE;
}

gboolean lineage_find(Lineage *lineage, const char *id, gboolean deepen, Landmark **found,
                      GError **error) {
    while (!(*found = g_hash_table_lookup(lineage->by_id, id)) && deepen && lineage->frontier->len)
        if (!read_more(lineage, error))
            return FALSE;
    return TRUE;
}

/* The best chain that ends at a commit. */
typedef struct {
    guint weight;
    Landmark *parent;
} Chain;

/* Gives the commit its order and its chain, or else returns a parent that must come first. */
static Landmark *settle(const Lineage *lineage, Landmark *commit, Chain *chains, guint *count) {
    Chain best = {0};
    const char *id = commit->id;
    for (guint i = 0; i < commit->parent_count; i++) {
        Landmark *parent = g_hash_table_lookup(lineage->by_id, id = next_id(id));
        if (parent && !parent->order)
            return parent;
        if (parent && (!best.parent || chains[parent->depth].weight > best.weight))
            best = (Chain){chains[parent->depth].weight, parent};
    }
    best.weight += commit->has_runs ? 1 : 0;
    chains[commit->depth] = best;
    commit->order = ++*count;
    return NULL;
}

void lineage_arrange(Lineage *lineage) {
    GPtrArray *commits = lineage->commits;
    if (!lineage->in_git || !commits->len) {
        EACH (Landmark, commit, commits) {
            commit->order = commits->len - commit->depth;
            commit->on_line = TRUE;
        }
        return;
    }
    g_autofree Chain *chains = g_new0(Chain, commits->len);
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    g_ptr_array_add(stack, commits->pdata[0]);
    for (guint count = 0; stack->len;) {
        Landmark *parent = settle(lineage, stack->pdata[stack->len - 1], chains, &count);
        if (parent)
            g_ptr_array_add(stack, parent);
        else
            g_ptr_array_remove_index(stack, stack->len - 1);
    }
    for (Landmark *commit = commits->pdata[0]; commit; commit = chains[commit->depth].parent)
        commit->on_line = TRUE;
}

static void take_subject(void *user, const char *id, const char *subject,
                         G_GNUC_UNUSED gint64 time) {
    Lineage *lineage = user;
    Landmark *commit = g_hash_table_lookup(lineage->by_id, id);
    if (commit)
        commit->subject = g_string_chunk_insert(lineage->strings, subject);
}

gboolean lineage_name(Lineage *lineage, GError **error) {
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    EACH (Landmark, commit, lineage->commits)
        if (commit->has_runs && lineage->in_git)
            g_ptr_array_add(ids, (char *)commit->id);
    return subjects_read(lineage->git, ids, take_subject, lineage, error);
}
