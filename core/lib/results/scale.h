/* Timings vary by factors, so they are compared as logarithms. Other values are divided by a
 * typical size. Either way a difference is a relative change. */
#pragma once

#include <glib.h>
#include <math.h>

typedef struct {
    gboolean logarithmic;
    double size;
} Scale;

static inline double scale_apply(Scale scale, double value) {
    return scale.logarithmic ? log(value) : value / scale.size;
}

static inline double scale_undo(Scale scale, double scaled) {
    return scale.logarithmic ? exp(scaled) : scaled * scale.size;
}
