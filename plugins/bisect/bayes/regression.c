#include "regression.h"

#include "matrix.h"

#include <math.h>

/* A Cauchy prior, blurred by the error: most steps are regressions of about the size to report,
 * a quarter are improvements, and any size is possible. */
static double size_density(step_fit step, double bar) {
    double width = sqrt(1.5 * bar * 1.5 * bar + step.error * step.error);
    double z = (step.size - 1.5 * bar) / width;
    return 1 / (G_PI * width * (1 + z * z));
}

static double product(const whitened *white, term a, term b) {
    double whole = term_in(b, &white->products[a.column * white->width]);
    return a.less == NOWHERE ? whole : whole - term_in(b, &white->products[a.less * white->width]);
}

bool regression_solve(regression *self, const design *data, const whitened *white) {
    size_t count = self->count;
    for (size_t a = 0; a < count; a++)
        for (size_t b = 0; b <= a; b++)
            self->factor[a * count + b] = product(white, self->terms[a], self->terms[b]);
    double log_scale = matrix_factor(self->factor, count) + white->log_scale;
    if (isnan(log_scale) || data->runs < (double)count)
        return false;
    const double *values = &white->products[(data->columns - 1) * white->width];
    regression_express(self, values, self->projection);
    double misfit =
        values[data->columns - 1] - vector_dot(self->projection, self->projection, count);
    self->squares = fmax(misfit, 0) + data->scatter;
    /* Half a degree of freedom is the prior's, so that a story with no misfit has a weight. */
    self->freedom = data->runs - (double)count + 0.5;
    self->variance = self->squares / self->freedom;
    double prior = 1;
    for (size_t j = 0; j + 1 < count; j++)
        prior *= size_density(regression_sum(self, 1U << j, NULL), data->seen->sample.scale.bar);
    int sign = 0;
    self->evidence = lgamma_r(self->freedom / 2, &sign) -
                     self->freedom / 2 * log(G_PI * self->squares) - log_scale + log(prior);
    return true;
}

void regression_express(const regression *self, const double *row, double *weights) {
    for (size_t a = 0; a < self->count; a++)
        weights[a] = term_in(self->terms[a], row);
    matrix_solve(self->factor, self->count, weights);
}

step_fit regression_sum(const regression *self, unsigned group, double *weights) {
    double scratch[MAX_TERMS];
    weights = weights ? weights : scratch;
    for (size_t j = 0; j < self->count; j++)
        weights[j] = group << 1 >> j & 1;
    matrix_solve(self->factor, self->count, weights);
    return (step_fit){.size = vector_dot(weights, self->projection, self->count),
                      .error = sqrt(self->variance * vector_dot(weights, weights, self->count))};
}
