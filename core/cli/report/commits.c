#include "commits.h"

#include "base/list.h"
#include "trends/chronicle.h"
#include "workspace/subjects.h"

#include <string.h>

enum { SHORTEST_FULL_ID = 40 };

struct Commits {
    Git git;
    cJSON *list;
    guint count;
    GHashTable *numbers;  /* Id to its index in `list`, plus one. */
    GHashTable *existing; /* A set of ids. */
    GHashTable *ranges;   /* "good..bad" to what git listed for it. */
};

static GHashTable *table_of_ids(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* `subject` is NULL for a commit that does not exist. */
static void add(void *user, const char *id, const char *subject, gint64 time) {
    Commits *commits = user;
    g_autofree char *shown = g_strndup(id, SHORT_ID);
    cJSON *entry = cJSON_CreateStringArray(ARGS(shown, subject), subject ? 2 : 1);
    if (subject)
        cJSON_AddItemToArray(entry, cJSON_CreateNumber((double)time));
    if (subject && *id)
        g_hash_table_add(commits->existing, g_strdup(id));
    cJSON_AddItemToArray(commits->list, entry);
    g_hash_table_insert(commits->numbers, g_strdup(id), GUINT_TO_POINTER(++commits->count));
}

Commits *commits_new(Git git, const Timeline *timeline, cJSON *list) {
    Commits *commits = g_new(Commits, 1);
    *commits = (Commits){git, list, 0, table_of_ids(), table_of_ids(), string_map_new()};
    EACH (Landmark, commit, timeline->commits)
        add(commits, commit->id, commit->subject, commit->time);
    return commits;
}

void commits_free(Commits *commits) {
    g_hash_table_unref(commits->numbers);
    g_hash_table_unref(commits->existing);
    g_hash_table_unref(commits->ranges);
    g_free(commits);
}

/* Anything else in a damaged record would be an option or a revision to git. */
static gboolean is_full_id(const char *id) {
    size_t digits = strspn(id, "0123456789abcdef");
    return !id[digits] && digits >= SHORTEST_FULL_ID;
}

/* Whether the repository has a commit that was learnt. */
static gboolean exists(const Commits *commits, const char *id) {
    return g_hash_table_contains(commits->existing, id);
}

gboolean commits_learn(Commits *commits, GPtrArray *ids, GError **error) {
    g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (char, id, ids)
        if (is_full_id(id) && !exists(commits, id))
            g_hash_table_add(asked, id);
    g_autoptr(GPtrArray) unknown = string_map_keys(asked);
    return subjects_read(commits->git, unknown, add, commits, error);
}

cJSON *commits_refer(Commits *commits, const char *id) {
    if (!id || !*id)
        return cJSON_CreateNull();
    if (!commits_place(commits->numbers, id))
        add(commits, id, NULL, 0);
    return cJSON_CreateNumber(commits_place(commits->numbers, id) - 1);
}

static guint add_existing(const Commits *commits, GPtrArray *arguments, GPtrArray *ids) {
    guint before = arguments->len;
    EACH (char, id, ids)
        if (exists(commits, id) && !strings_contain(arguments, id))
            g_ptr_array_add(arguments, id);
    return arguments->len - before;
}

GHashTable *commits_order(const Commits *commits, GPtrArray *tips, GPtrArray *members,
                          GError **error) {
    g_autoptr(GPtrArray) walk = strings_borrow(ARGS("rev-list", "--topo-order", "--reverse"));
    if (!add_existing(commits, walk, tips))
        return table_of_ids();
    g_autoptr(GPtrArray) meet = strings_borrow(ARGS("merge-base", "--octopus"));
    add_existing(commits, meet, tips);
    add_existing(commits, meet, members);
    /* Unrelated histories have no base, and are walked whole. */
    g_autofree char *base = git_line(commits->git, strings_view(meet), NULL);
    g_autofree char *older = base ? g_strconcat("^", base, "^@", NULL) : NULL;
    if (older)
        g_ptr_array_add(walk, older);
    g_ptr_array_add(walk, "--");
    g_autofree char *text = git_line(commits->git, strings_view(walk), error);
    if (!text)
        return NULL;
    GHashTable *order = table_of_ids();
    char *rest = NULL;
    for (char *id = strtok_r(text, "\n", &rest); id; id = strtok_r(NULL, "\n", &rest))
        g_hash_table_insert(order, g_strdup(id), GUINT_TO_POINTER(g_hash_table_size(order) + 1));
    return order;
}

guint commits_place(GHashTable *order, const char *id) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(order, id));
}

gboolean commits_between(Commits *commits, const char *good, const char *bad, const char *id) {
    if (!exists(commits, good) || !exists(commits, bad) || !is_full_id(id))
        return FALSE;
    g_autofree char *range = g_strconcat(good, "..", bad, NULL);
    if (!g_hash_table_contains(commits->ranges, range)) {
        g_autofree char *listed = git_line(commits->git, ARGS("rev-list", range, "--"), NULL);
        string_map_set(commits->ranges, range, listed ? listed : "");
    }
    return strstr(g_hash_table_lookup(commits->ranges, range), id) != NULL;
}
