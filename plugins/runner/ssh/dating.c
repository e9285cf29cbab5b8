#include "dating.h"
#include "survey.h"

/* Between the times of two files whose order counts. */
static const gint64 RUNG = 1000;
/* Sources that were written closer together than this are of one checkout, in no order that counts.
 */
static const gint64 BURST = NANOSECONDS / 100;
/* Clocks that are closer than this are taken to agree. */
static const gint64 SLACK = NANOSECONDS;

static const Entry *local_file(const Dating *dating, const char *path) {
    const Entry *here = g_hash_table_lookup(dating->local, path);
    return here->kind == 'f' ? here : NULL;
}

/* Sorts out the files to send that have changed here since they were last sent. */
static void find_changed(Dating *dating, GHashTable *entries) {
    for (guint i = 0; i < dating->sent->len; i++) {
        char *path = dating->sent->pdata[i];
        const Entry *known = g_hash_table_lookup(entries, path);
        const Entry *here = g_hash_table_lookup(dating->local, path);
        const Entry *there = g_hash_table_lookup(dating->remote, path);
        if (!known || known->local == here->local || !there || there->kind != 'f')
            continue;
        g_hash_table_add(dating->changed, path);
        if (known->local && !known->fetched && !imprint_equal(&known->remote, &there->remote) &&
            !g_hash_table_contains(survey_tracked(dating->board), path))
            g_hash_table_add(dating->contested, path);
    }
}

static void add_sources(Dating *dating) {
    g_autoptr(GHashTable) sent = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < dating->sent->len; i++)
        g_hash_table_add(sent, dating->sent->pdata[i]);
    GHashTableIter items;
    g_hash_table_iter_init(&items, survey_tracked(dating->board));
    for (gpointer path; g_hash_table_iter_next(&items, &path, NULL);)
        if (g_hash_table_contains(dating->local, path) && !g_hash_table_contains(sent, path))
            g_ptr_array_add(dating->sent, g_strdup(path));
}

void dating_prepare(Dating *dating, GHashTable *entries) {
    find_changed(dating, entries);
    if (g_hash_table_size(dating->contested) && !dating->board->mid_task)
        add_sources(dating);
}

static gint64 newest_there(const Dating *dating) {
    gint64 newest = 0;
    GHashTableIter items;
    g_hash_table_iter_init(&items, dating->remote);
    for (gpointer data; g_hash_table_iter_next(&items, NULL, &data);) {
        const Entry *there = data;
        newest = MAX(newest, there->kind == 'f' ? there->remote.time : 0);
    }
    return newest;
}

gboolean dating_is_needed(const Dating *dating) {
    gint64 newest = newest_there(dating);
    for (guint i = 0; i < dating->sent->len; i++) {
        const Entry *here = local_file(dating, dating->sent->pdata[i]);
        if (here && (here->written <= newest || here->written > dating->now + SLACK))
            return TRUE;
    }
    return dating->lead < -SLACK || g_hash_table_size(dating->contested);
}

static int oldest_first(gconstpointer a, gconstpointer b, gpointer user) {
    const Dating *dating = user;
    const char *paths[] = {*(char *const *)a, *(char *const *)b};
    int contested = g_hash_table_contains(dating->contested, paths[1]) -
                    g_hash_table_contains(dating->contested, paths[0]);
    gint64 first = local_file(dating, paths[0])->written,
           second = local_file(dating, paths[1])->written;
    return contested ? contested : (first > second) - (first < second);
}

static void add_order(GPtrArray *orders, const char *path, gint64 time) {
    g_ptr_array_add(orders, g_strdup_printf("%" G_GINT64_FORMAT ".%09d/%s", time / NANOSECONDS,
                                            (int)(time % NANOSECONDS), path));
}

/* The sources of one checkout share a time, since each time costs a process there. Returns the
 * last. */
static gint64 add_ladder(const Dating *dating, GPtrArray *changed, GHashTable *tracked,
                         GPtrArray *orders) {
    g_ptr_array_sort_with_data(changed, oldest_first, (Dating *)dating);
    gint64 time = MAX(MIN(newest_there(dating), dating->now), dating->now - changed->len * RUNG);
    const Entry *source = NULL; /* The file before, if it is one. */
    for (guint i = 0; i < changed->len; i++) {
        const Entry *here = local_file(dating, changed->pdata[i]);
        gboolean is_source = g_hash_table_contains(tracked, changed->pdata[i]);
        time += is_source && source && here->written - source->written < BURST ? 0 : RUNG;
        source = is_source ? here : NULL;
        add_order(orders, changed->pdata[i], time);
    }
    return time;
}

gboolean dating_apply(const Dating *dating, GError **error) {
    Board *board = dating->board;
    GHashTable *tracked = survey_tracked(board);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_autoptr(GPtrArray) orders = words_new();
    for (guint i = 0; i < dating->sent->len; i++) {
        char *path = dating->sent->pdata[i];
        const Entry *here = local_file(dating, path);
        if (!here)
            continue;
        if (here->written >= dating->since || g_hash_table_contains(dating->changed, path) ||
            g_hash_table_contains(tracked, path))
            g_ptr_array_add(changed, path);
        else if (dating->lead < -SLACK)
            add_order(orders, path, MAX(here->written + dating->lead, 0));
    }
    gint64 last = add_ladder(dating, changed, tracked, orders);
    board->steady = MAX(board->steady, g_get_monotonic_time() + (last - dating->now) / 1000);
    return board_apply(board, "forge_touch", orders, error);
}
