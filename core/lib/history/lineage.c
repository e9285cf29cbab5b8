#include "history/lineage.h"

#include "base/list.h"
#include "workspace/commit_table.h"

enum { FIRST_READ = 512, GROWTH = 8 };
enum { ID, TIME, PARENTS, SUBJECT, FIELD_COUNT };

struct Lineage {
    Git git;
    char *tip;
    GPtrArray *commits; /* Landmark, by depth. */
    GHashTable *by_id;
    gboolean whole;
};

static void landmark_free(gpointer data) {
    Landmark *commit = data;
    g_free(commit->id);
    g_free(commit->subject);
    g_strfreev(commit->parents);
    g_free(commit);
}

Lineage *lineage_new(Git git, const char *tip) {
    Lineage *lineage = g_new(Lineage, 1);
    *lineage = (Lineage){git, g_strdup(tip), g_ptr_array_new_with_free_func(landmark_free),
                         commit_table_new(), tip == NULL};
    return lineage;
}

void lineage_free(Lineage *lineage) {
    g_hash_table_unref(lineage->by_id);
    g_ptr_array_unref(lineage->commits);
    g_free(lineage->tip);
    g_free(lineage);
}

static Landmark *add(Lineage *lineage, const char *id, const char *parents, const char *subject,
                     gint64 time) {
    guint depth = lineage->commits->len;
    const Landmark *newer = depth ? lineage->commits->pdata[depth - 1] : NULL;
    Landmark *commit = g_new(Landmark, 1);
    *commit = (Landmark){.id = g_strdup(id),
                         .subject = g_utf8_make_valid(subject, -1),
                         .time = time,
                         .depth = depth,
                         .since = newer ? MIN(newer->since, time) : time,
                         .parents = g_strsplit(parents, " ", -1)};
    g_ptr_array_add(lineage->commits, commit);
    return commit;
}

Landmark *lineage_append(Lineage *lineage, const char *subject, gint64 time) {
    return add(lineage, "", "", subject, time);
}

/* In git's default order, which unlike --topo-order need not walk the whole history first. */
static gboolean read_more(Lineage *lineage, GError **error) {
    guint count = MAX(FIRST_READ, GROWTH * lineage->commits->len);
    g_autofree char *skip = g_strdup_printf("--skip=%u", lineage->commits->len);
    g_autofree char *most = g_strdup_printf("--max-count=%u", count);
    g_autoptr(GPtrArray) fields =
        git_fields(lineage->git,
                   ARGS("log", "-z", "--no-show-signature", "--encoding=UTF-8",
                        "--format=%H%x00%ct%x00%P%x00%s", skip, most, lineage->tip, "--"),
                   error);
    if (!fields)
        return FALSE;
    for (guint i = 0; i + FIELD_COUNT <= fields->len; i += FIELD_COUNT) {
        char **field = (char **)fields->pdata + i;
        Landmark *commit = add(lineage, field[ID], field[PARENTS], field[SUBJECT],
                               g_ascii_strtoll(field[TIME], NULL, 10));
        g_hash_table_insert(lineage->by_id, commit->id, commit);
    }
    lineage->whole = fields->len / FIELD_COUNT < count;
    return TRUE;
}

gboolean lineage_find(Lineage *lineage, const char *id, gboolean deepen, Landmark **found,
                      GError **error) {
    while (!(*found = g_hash_table_lookup(lineage->by_id, id)) && deepen && !lineage->whole)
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
    for (char **id = commit->parents; *id; id++) {
        Landmark *parent = g_hash_table_lookup(lineage->by_id, *id);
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
    if (!lineage->tip || !commits->len) {
        EACH (Landmark, commit, commits) {
            commit->order = commits->len - commit->depth;
            commit->on_line = TRUE;
        }
        return;
    }
    g_autofree Chain *chains = g_new(Chain, commits->len);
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
