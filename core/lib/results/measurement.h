/* What one or more runs of a test measured. */
#pragma once

#include "base/json.h"
#include "results/aggregate.h"

#include <forge/plugin.h>

typedef struct {
    char *name;
    char *unit; /* "" if unknown. */
    forge_direction better;
    double value;    /* The samples, aggregated. */
    GArray *samples; /* double: one for each run. */
} Series;

typedef struct {
    GPtrArray *series; /* Series, in the order first seen. */
    GHashTable *by_name;
    cJSON *checks;    /* Name to "pass", "fail" or "skip"; empty without a pass/fail extractor. */
    guint64 left_out; /* Cells such as N/A. */
} Measurement;

Measurement *measurement_new(void);
void measurement_free(Measurement *measurement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Measurement, measurement_free)

/* Drops every series. */
void measurement_clear(Measurement *measurement);
/* NULL if there is none. */
Series *measurement_find(const Measurement *measurement, const char *name);
/* Makes `value` the only sample of a series, new or not. */
Series *measurement_set(Measurement *measurement, const char *name, double value, const char *unit,
                        forge_direction better);
/* The names that `measurement` has and `other` lacks. The array borrows them. */
GPtrArray *measurement_beyond(const Measurement *measurement, const Measurement *other);
/* Leaves each series its value as its only sample. */
void measurement_collapse(Measurement *measurement);
/* Appends the samples of a later run, and aggregates again. Fails if a unit has changed. */
gboolean measurement_add_run(Measurement *measurement, const Measurement *run, Aggregate how,
                             GError **error);

/* The fields "results", "samples" and "unit" of a record, and those that go with them. */
void measurement_to_json(const Measurement *measurement, cJSON *record);
/* The field "higher_is_better", unless no series has a direction. */
void measurement_directions_to_json(const Measurement *measurement, cJSON *record);
/* NULL if "results" is not an object of numbers. */
Measurement *measurement_from_json(const cJSON *record);
