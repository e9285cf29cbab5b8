#include "design.h"

#include "matrix.h"

#include <math.h>

/* Over this many runs, a drift's steady trend grows as large as its random walk. */
static const double TREND_RUNS = 20;
static const double CARD_SPREAD = 0.04;
/* Scatter of this share of the bar is taken to be there even if the runs agree exactly. */
static const double LEAST_SCATTER = 0.1;

/* A run this many deviations from its block, and half the bar, may begin or end a slow phase. */
static const double JUMP_DEVIATIONS = 2.5;

static block *block_at(const design *self, size_t index) {
    return &g_array_index(self->blocks, block, index);
}

static int by_card(const void *left, const void *right) {
    const block *a = left;
    const block *b = right;
    return (a->device > b->device) - (a->device < b->device);
}

static void pool_runs(design *self) {
    const ledger *book = self->seen->book;
    const sample *runs = &self->seen->sample;
    double capacity = fmax(4, book->runs->len / 24.0);
    double jump = fmax(JUMP_DEVIATIONS * runs->noise, runs->scale.bar / 2);
    g_autofree size_t *latest = g_new0(size_t, book->visits->len);
    for (size_t i = 0; i < book->runs->len; i++) {
        const run *entry = ledger_run(book, i);
        double value = runs->values[i];
        if (isnan(value))
            continue;
        size_t *number = &latest[entry->visit];
        if (*number == 0 || block_at(self, *number - 1)->count >= capacity ||
            fabs(value - block_at(self, *number - 1)->mean) > jump) {
            block fresh = {entry->site, entry->visit, entry->device, .opens = *number == 0};
            *number = g_array_append_val(self->blocks, fresh)->len;
        }
        block *pool = block_at(self, *number - 1);
        double gap = value - pool->mean;
        pool->count++;
        pool->mean += gap / pool->count;
        pool->time += ((double)i - pool->time) / pool->count;
        self->scatter += gap * (value - pool->mean);
        self->runs++;
    }
    g_array_sort(self->blocks, by_card);
}

design design_make(const view *seen) {
    design self = {.seen = seen,
                   .blocks = g_array_new(FALSE, FALSE, sizeof(block)),
                   .scatter = pow(LEAST_SCATTER * seen->sample.scale.bar, 2),
                   .columns = seen->cell_count + 3};
    pool_runs(&self);
    double variance = self.scatter / fmax(self.runs - self.blocks->len, 1);
    for (size_t i = 1; i < self.blocks->len; i++)
        if (block_at(&self, i)->device != block_at(&self, 0)->device)
            self.card = fmin(CARD_SPREAD * CARD_SPREAD / variance, 1e6);
    return self;
}

void design_clear(design *self) {
    g_array_unref(self->blocks);
}

static double covariance(const design *self, habit manner, const block *a, const block *b) {
    double shared = manner.drift * (MIN(a->time, b->time) + a->time * b->time / TREND_RUNS);
    if (a->visit == b->visit && a->site == b->site)
        shared += manner.visit;
    return a->device == b->device ? shared + self->card * (1 + manner.cards) : shared;
}

/* `index` is the row's place among the blocks. */
static double entry_of(const design *self, size_t column, const block *row, size_t index) {
    if (column == 0)
        return 1;
    if (column >= self->columns)
        return index < column - self->columns;
    if (column + 1 == self->columns)
        return row->mean - block_at(self, 0)->mean;
    const ledger *book = self->seen->book;
    if (column + 2 == self->columns)
        return (double)ledger_site(book, row->site)->commit /
               (double)(book->search->commit_count - 1);
    return view_reaches(self->seen, column - 1, row->site);
}

whitened design_whiten(const design *self, habit manner) {
    size_t rows = self->blocks->len;
    size_t width = self->columns + (manner.phases ? rows + 1 : 0);
    whitened white = {.width = width,
                      .factor = g_new(double, (rows * rows)),
                      .columns = g_new(double, (rows * width)),
                      .products = g_new(double, (width * width))};
    for (size_t a = 0; a < rows; a++) {
        for (size_t b = 0; b <= a; b++)
            white.factor[a * rows + b] =
                covariance(self, manner, block_at(self, a), block_at(self, b));
        white.factor[a * rows + a] += 1 / block_at(self, a)->count;
    }
    white.log_scale = matrix_factor(white.factor, rows);
    for (size_t c = 0; c < width; c++) {
        double *column = &white.columns[c * rows];
        for (size_t row = 0; row < rows; row++)
            column[row] = entry_of(self, c, block_at(self, row), row);
        matrix_solve(white.factor, rows, column);
        for (size_t d = 0; d <= c; d++)
            white.products[c * width + d] = white.products[d * width + c] =
                vector_dot(column, &white.columns[d * rows], rows);
    }
    return white;
}

/* A site's next runs continue its visit if that is still the latest on its card. */
static block next_block(const design *self, size_t site_index) {
    const ledger *book = self->seen->book;
    block next = {.site = site_index,
                  .device = ledger_site(book, site_index)->device,
                  .mean = block_at(self, 0)->mean,
                  .time = book->runs->len};
    for (size_t i = book->runs->len; i-- > 0;) {
        if (ledger_run(book, i)->device == next.device) {
            next.visit = ledger_run(book, i)->visit;
            break;
        }
    }
    return next;
}

/* A slow phase that covers the end of a visit is expected to go on while the visit does. */
static size_t place_of(const design *self, const block *next) {
    for (size_t row = self->blocks->len; row-- > 0;)
        if (block_at(self, row)->visit == next->visit && block_at(self, row)->site == next->site)
            return row;
    return self->blocks->len;
}

void design_look_ahead(const design *self, habit manner, whitened *white) {
    if (white->surprises)
        return;
    size_t rows = self->blocks->len;
    white->surprises = g_new(double, (self->seen->site_count * white->width));
    white->leftover = g_new(double, self->seen->site_count);
    g_autofree double *links = g_new(double, rows);
    for (size_t s = 0; s < self->seen->site_count; s++) {
        block next = next_block(self, s);
        size_t place = place_of(self, &next);
        for (size_t row = 0; row < rows; row++)
            links[row] = covariance(self, manner, &next, block_at(self, row));
        matrix_solve(white->factor, rows, links);
        white->leftover[s] =
            covariance(self, manner, &next, &next) - vector_dot(links, links, rows);
        for (size_t c = 0; c < white->width; c++)
            white->surprises[s * white->width + c] =
                entry_of(self, c, &next, place) -
                vector_dot(links, &white->columns[c * rows], rows);
    }
}

void whitened_clear(whitened *white) {
    g_free(white->factor);
    g_free(white->columns);
    g_free(white->products);
    g_free(white->surprises);
    g_free(white->leftover);
}
