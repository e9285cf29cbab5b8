#include "bisect/graph.h"

#include "base/error.h"
#include "base/list.h"
#include "workspace/commit_table.h"

typedef char *Word;

static void commit_free(gpointer data) {
    forge_commit *commit = data;
    g_free((char *)commit->id);
    g_free((size_t *)commit->parents);
    g_free(commit);
}

/* `words` is an id, then those of its parents. Parents that are not in the graph are left out. */
static void add_commit(Graph *graph, char *const *words) {
    size_t *parents = g_new(size_t, g_strv_length((char **)words));
    forge_commit commit = {sizeof commit, g_strdup(words[0]), parents, 0};
    for (char *const *parent = words + 1; *parent; parent++)
        commit.parent_count += graph_find(graph, *parent, parents + commit.parent_count) ? 1 : 0;
    g_ptr_array_add(graph->commits, g_memdup2(&commit, sizeof commit));
    g_hash_table_insert(graph->indexes, (char *)commit.id, GSIZE_TO_POINTER(graph->commits->len));
}

/* The words of each line, parents first. */
static GPtrArray *list_range(Git git, const char *good, const char *bad, Range range,
                             GError **error) {
    g_autofree char *ends = g_strconcat(good, "..", bad, NULL);
    const char *limit = range == RANGE_FIRST_PARENT  ? "--first-parent"
                        : range == RANGE_DESCENDANTS ? "--ancestry-path"
                                                     : "--topo-order";
    g_autofree char *text = range == RANGE_ENDS
                                ? g_strconcat(bad, " ", good, NULL)
                                : git_line(git,
                                           ARGS("rev-list", "--topo-order", "--reverse",
                                                "--parents", limit, ends, "--"),
                                           error);
    if (!text)
        return NULL;
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    char *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        GStrv words = g_strsplit(line, " ", range == RANGE_FIRST_PARENT ? 3 : -1);
        if (range == RANGE_FIRST_PARENT && words[1])
            g_clear_pointer(&words[2], g_free);
        g_ptr_array_add(rows, words);
    }
    return rows;
}

static void add_fork_points(Graph *graph, GPtrArray *rows) {
    g_autoptr(GHashTable) suspects = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Word, words, rows) {
        for (char **parent = words + 1; *parent; parent++)
            if (!g_hash_table_contains(suspects, *parent) &&
                !g_hash_table_contains(graph->indexes, *parent))
                add_commit(graph, (char *[]){*parent, NULL});
        g_hash_table_add(suspects, words[0]);
    }
}

Graph *graph_read(Git git, const char *good, const char *bad, Range range, GError **error) {
    g_autoptr(GPtrArray) rows = list_range(git, good, bad, range, error);
    if (!rows)
        return NULL;
    Graph *graph = g_new(Graph, 1);
    *graph = (Graph){.commits = g_ptr_array_new_with_free_func(commit_free),
                     .indexes = commit_table_new(),
                     .range = range};
    add_commit(graph, (char *[]){(char *)good, NULL});
    if (range != RANGE_DESCENDANTS)
        add_fork_points(graph, rows);
    graph->first_suspect = graph->commits->len;
    EACH (Word, words, rows)
        add_commit(graph, words);
    return graph;
}

void graph_free(Graph *graph) {
    g_hash_table_unref(graph->indexes);
    g_ptr_array_unref(graph->commits);
    g_free(graph);
}

const char *graph_id(const Graph *graph, size_t index) {
    return ((const forge_commit *)graph->commits->pdata[index])->id;
}

gboolean graph_find(const Graph *graph, const char *id, size_t *index) {
    size_t found = GPOINTER_TO_SIZE(g_hash_table_lookup(graph->indexes, id));
    *index = found - 1;
    return found > 0;
}

char *graph_merge_base(Git git, const char *good, const char *bad, GError **error) {
    g_autofree char *base = git_line(git, ARGS("merge-base", good, bad), NULL);
    if (g_str_equal(good, bad))
        error_set(error, ERROR_USAGE, "--good and --bad are the same commit, %.12s", good);
    else if (!base)
        error_set(error, ERROR_USAGE,
                  "%.12s and %.12s have no common ancestor; in a shallow clone, fetch more history",
                  good, bad);
    else if (g_str_equal(base, bad))
        error_set(error, ERROR_USAGE,
                  "--bad %.12s is an ancestor of --good %.12s; are they swapped?", bad, good);
    else
        return g_steal_pointer(&base);
    return NULL;
}
