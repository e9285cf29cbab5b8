/* What has been observed, and how it divides the commit graph. */
#pragma once

#include <forge/plugin.h>
#include <glib.h>
#include <stdbool.h>

#define NOWHERE SIZE_MAX

/* A site is a commit that has been tried. The ends are sites from the start. */
enum { GOOD_SITE, BAD_SITE };

/* The runs that follow one build. Two cards may visit the same site at once. */
typedef struct visit {
    size_t number; /* The host's. */
    size_t site, tries;
} visit;

typedef struct run {
    size_t site, device;
    size_t visit;   /* An index into the ledger's visits. */
    double *values; /* NULL if the commit could not be tested. */
} run;

typedef struct site {
    size_t commit;
    size_t tries;
    size_t visit, device; /* Of its latest run. */
    size_t streak;        /* The runs of that visit. */
    bool refused; /* Its latest try could not be tested, so the host will not try it again. */
} site;

/* A cell holds the commits that are ancestors of the same sites. No run can tell them apart, so
 * inference works on a few dozen cells however long the history is. */
typedef struct cell {
    GByteArray *reaches; /* For each site: whether it contains these commits. */
    size_t size;
    size_t top; /* Its highest commit. */
} cell;

typedef struct ledger {
    const forge_search *search;
    const forge_stats_service *stats;
    GArray *runs, *visits, *sites, *cells;
    size_t *site_of; /* For each commit, or NOWHERE. */
    size_t *cell_of; /* For each commit. */
} ledger;

ledger *ledger_new(const forge_search *search, const forge_stats_service *stats);
void ledger_free(ledger *book);
void ledger_add(ledger *book, const forge_observation *observation);

static inline const run *ledger_run(const ledger *book, size_t index) {
    return &g_array_index(book->runs, run, index);
}

static inline const site *ledger_site(const ledger *book, size_t index) {
    return &g_array_index(book->sites, site, index);
}

static inline const cell *ledger_cell(const ledger *book, size_t index) {
    return &g_array_index(book->cells, cell, index);
}
