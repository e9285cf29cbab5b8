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
    /* From lineage_arrange(): */
    GPtrArray *ordered; /* Landmark, by order less one. */
    gboolean has_merges;
};

Lineage *lineage_new(Git git, const char *tip) {
    Lineage *lineage = g_new(Lineage, 1);
    *lineage = (Lineage){.git = git,
                         .in_git = tip != NULL,
                         .strings = g_string_chunk_new(1 << 16),
                         .commits = g_ptr_array_new_with_free_func(g_free),
                         .by_id = commit_table_new(),
                         .frontier = g_ptr_array_new(),
                         .ordered = g_ptr_array_new()};
    if (tip)
        g_ptr_array_add(lineage->frontier, g_string_chunk_insert(lineage->strings, tip));
    return lineage;
}

void lineage_free(Lineage *lineage) {
    g_hash_table_unref(lineage->by_id);
    g_ptr_array_unref(lineage->commits);
    g_ptr_array_unref(lineage->frontier);
    g_ptr_array_unref(lineage->ordered);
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

/* NULL if that parent is not read. */
static Landmark *parent_of(const Lineage *lineage, const Landmark *commit, guint number) {
    const char *id = next_id(commit->id);
    while (number--)
        id = next_id(id);
    return g_hash_table_lookup(lineage->by_id, id);
}

static void place(Lineage *lineage, Landmark *commit) {
    g_ptr_array_add(lineage->ordered, commit);
    commit->order = lineage->ordered->len;
    lineage->has_merges |= commit->parent_count > 1;
}

static Landmark *unplaced_parent(const Lineage *lineage, const Landmark *commit) {
    for (guint i = 0; i < commit->parent_count; i++) {
        Landmark *parent = parent_of(lineage, commit, i);
        if (parent && !parent->order)
            return parent;
    }
    return NULL;
}

void lineage_arrange(Lineage *lineage) {
    GPtrArray *commits = lineage->commits;
    if (!lineage->in_git || !commits->len) {
        for (guint i = commits->len; i-- > 0;)
            place(lineage, commits->pdata[i]);
        return;
    }
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    for (g_ptr_array_add(stack, commits->pdata[0]); stack->len;) {
        Landmark *parent = unplaced_parent(lineage, stack->pdata[stack->len - 1]);
        if (parent)
            g_ptr_array_add(stack, parent);
        else
            place(lineage, g_ptr_array_remove_index(stack, stack->len - 1));
    }
    for (Landmark *commit = commits->pdata[0]; commit;
         commit = commit->parent_count ? parent_of(lineage, commit, 0) : NULL)
        commit->on_trunk = TRUE;
}

/* The best chain that ends at a commit. */
typedef struct {
    guint weight;
    const Landmark *parent;
} Chain;

/* `chains` begins at the order `first`. */
static Chain best_before(const Lineage *lineage, const Landmark *commit, const Chain *chains,
                         guint first) {
    Chain best = {0};
    for (guint i = 0; i < commit->parent_count; i++) {
        const Landmark *parent = parent_of(lineage, commit, i);
        if (parent && parent->order >= first && chains[parent->order - first].weight > best.weight)
            best = (Chain){chains[parent->order - first].weight, parent};
    }
    return best;
}

void lineage_trace(const Lineage *lineage, GHashTable *commits) {
    if (!lineage->has_merges || g_hash_table_size(commits) < 2)
        return;
    guint first = G_MAXUINT, last = 0, anchor = 0;
    g_autoptr(GList) members = g_hash_table_get_keys(commits);
    for (const GList *link = members; link; link = link->next) {
        const Landmark *commit = link->data;
        first = MIN(first, commit->order);
        last = MAX(last, commit->order);
        anchor = MAX(anchor, commit->on_trunk ? commit->order : 0);
    }
    g_autofree Chain *chains = g_new0(Chain, last - first + 1);
    const Landmark *end = lineage->ordered->pdata[first - 1];
    for (guint order = first; order <= last; order++) {
        const Landmark *commit = lineage->ordered->pdata[order - 1];
        Chain *chain = &chains[order - first];
        *chain = best_before(lineage, commit, chains, first);
        if (g_hash_table_contains(commits, commit))
            chain->weight += order == anchor ? g_hash_table_size(commits) : 1;
        end = chain->weight > chains[end->order - first].weight ? commit : end;
    }
    for (guint order = last; order >= first; order--)
        if (end && end->order == order)
            end = chains[order - first].parent;
        else
            g_hash_table_remove(commits, lineage->ordered->pdata[order - 1]);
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
