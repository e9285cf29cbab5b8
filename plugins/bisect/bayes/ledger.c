#include "ledger.h"

#include "graph.h"

static void clear_run(void *item) {
    g_free(((run *)item)->values);
}

static void clear_cell(void *item) {
    g_byte_array_unref(((cell *)item)->reaches);
}

/* Splits every cell into the commits that the new site contains and those that it does not. */
static void split_cells(ledger *book, size_t commit) {
    g_autofree guint8 *inside = graph_ancestors(book->search, commit);
    g_autoptr(GArray) old = book->cells;
    g_autofree size_t *successor = g_new0(size_t, 2 * (size_t)old->len);
    book->cells = g_array_new(FALSE, FALSE, sizeof(cell));
    g_array_set_clear_func(book->cells, clear_cell);
    for (size_t i = 0; i < book->search->commit_count; i++) {
        size_t *number = &successor[2 * book->cell_of[i] + inside[i]];
        if (*number == 0) {
            const GByteArray *known = g_array_index(old, cell, book->cell_of[i]).reaches;
            cell part = {.reaches = g_byte_array_new()};
            g_byte_array_append(part.reaches, known->data, known->len);
            g_byte_array_append(part.reaches, &inside[i], 1);
            g_array_append_val(book->cells, part);
            *number = book->cells->len;
        }
        book->cell_of[i] = *number - 1;
        cell *home = &g_array_index(book->cells, cell, book->cell_of[i]);
        home->size++;
        home->top = i;
    }
}

static void add_site(ledger *book, size_t commit) {
    site fresh = {.commit = commit};
    book->site_of[commit] = book->sites->len;
    g_array_append_val(book->sites, fresh);
    split_cells(book, commit);
}

ledger *ledger_new(const forge_search *search, const forge_stats_service *stats) {
    ledger *book = g_new(ledger, 1);
    *book = (ledger){.search = search,
                     .stats = stats,
                     .runs = g_array_new(FALSE, FALSE, sizeof(run)),
                     .visits = g_array_new(FALSE, FALSE, sizeof(visit)),
                     .sites = g_array_new(FALSE, FALSE, sizeof(site)),
                     .cells = g_array_new(FALSE, FALSE, sizeof(cell)),
                     .site_of = g_new(size_t, search->commit_count),
                     .cell_of = g_new0(size_t, search->commit_count)};
    g_array_set_clear_func(book->runs, clear_run);
    g_array_set_clear_func(book->cells, clear_cell);
    cell whole = {.reaches = g_byte_array_new()};
    g_array_append_val(book->cells, whole);
    for (size_t i = 0; i < search->commit_count; i++)
        book->site_of[i] = NOWHERE;
    add_site(book, 0);
    add_site(book, search->commit_count - 1);
    return book;
}

void ledger_free(ledger *book) {
    g_array_unref(book->runs);
    g_array_unref(book->visits);
    g_array_unref(book->sites);
    g_array_unref(book->cells);
    g_free(book->site_of);
    g_free(book->cell_of);
    g_free(book);
}

static size_t find_visit(ledger *book, size_t site_index, size_t number) {
    for (size_t v = book->visits->len; v-- > 0;) {
        const visit *known = &g_array_index(book->visits, visit, v);
        if (known->number == number && known->site == site_index)
            return v;
    }
    return g_array_append_vals(book->visits, &(visit){number, site_index, 0}, 1)->len - 1;
}

void ledger_add(ledger *book, const forge_observation *observation) {
    if (book->site_of[observation->commit] == NOWHERE)
        add_site(book, observation->commit);
    size_t site_index = book->site_of[observation->commit];
    run entry = {.site = site_index,
                 .visit = find_visit(book, site_index, observation->visit),
                 .device = observation->device,
                 .values =
                     g_memdup2(observation->values, book->search->series_count * sizeof(double))};
    g_array_append_val(book->runs, entry);

    site *place = &g_array_index(book->sites, site, entry.site);
    place->visit = entry.visit;
    place->device = entry.device;
    place->tries++;
    place->streak = ++g_array_index(book->visits, visit, entry.visit).tries;
    place->refused = !entry.values;
}
