#include "results/measurement.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <math.h>

static void series_free(gpointer data) {
    Series *series = data;
    g_free(series->name);
    g_free(series->unit);
    g_array_unref(series->samples);
    g_free(series);
}

Measurement *measurement_new(void) {
    Measurement *measurement = g_new(Measurement, 1);
    *measurement = (Measurement){.series = g_ptr_array_new_with_free_func(series_free),
                                 .by_name = g_hash_table_new(g_str_hash, g_str_equal),
                                 .checks = cJSON_CreateObject()};
    return measurement;
}

void measurement_free(Measurement *measurement) {
    g_hash_table_unref(measurement->by_name);
    g_ptr_array_unref(measurement->series);
    cJSON_Delete(measurement->checks);
    g_free(measurement);
}

void measurement_clear(Measurement *measurement) {
    g_hash_table_remove_all(measurement->by_name);
    g_ptr_array_set_size(measurement->series, 0);
}

Series *measurement_find(const Measurement *measurement, const char *name) {
    return g_hash_table_lookup(measurement->by_name, name);
}

Series *measurement_set(Measurement *measurement, const char *name, double value, const char *unit,
                        forge_direction better) {
    Series *series = measurement_find(measurement, name);
    if (!series) {
        series = g_new(Series, 1);
        *series =
            (Series){.name = g_strdup(name), .samples = g_array_new(FALSE, FALSE, sizeof value)};
        g_ptr_array_add(measurement->series, series);
        g_hash_table_insert(measurement->by_name, series->name, series);
    }
    text_replace(&series->unit, g_strdup(unit));
    series->better = better;
    series->value = value;
    g_array_append_vals(g_array_set_size(series->samples, 0), &value, 1);
    return series;
}

GPtrArray *measurement_beyond(const Measurement *measurement, const Measurement *other) {
    GPtrArray *names = g_ptr_array_new();
    EACH (Series, series, measurement->series)
        if (!measurement_find(other, series->name))
            g_ptr_array_add(names, series->name);
    return names;
}

void measurement_collapse(Measurement *measurement) {
    EACH (Series, series, measurement->series)
        g_array_append_val(g_array_set_size(series->samples, 0), series->value);
}

gboolean measurement_add_run(Measurement *measurement, const Measurement *run, Aggregate how,
                             GError **error) {
    EACH (Series, later, run->series) {
        Series *series = measurement_find(measurement, later->name);
        if (!series) {
            series = measurement_set(measurement, later->name, 0, later->unit, later->better);
            g_array_set_size(series->samples, 0);
        } else if (!g_str_equal(series->unit, later->unit)) {
            return fail(error, ERROR_FAILED, "'%s' is in '%s' in one run and in '%s' in another",
                        series->name, series->unit, later->unit);
        }
        g_array_append_vals(series->samples, later->samples->data, later->samples->len);
        series->value = aggregate_values(how, series->samples);
    }
    cJSON_Delete(measurement->checks);
    measurement->checks = cJSON_Duplicate(run->checks, TRUE);
    measurement->left_out += run->left_out;
    return TRUE;
}

void measurement_to_json(const Measurement *measurement, cJSON *record) {
    cJSON *results = cJSON_AddObjectToObject(record, "results");
    cJSON *samples = cJSON_AddObjectToObject(record, "samples");
    const char *unit =
        measurement->series->len ? ((Series *)measurement->series->pdata[0])->unit : "";
    cJSON_AddStringToObject(record, "unit", unit);
    g_autoptr(cJSON) other_units = cJSON_CreateObject();
    EACH (Series, series, measurement->series) {
        cJSON_AddNumberToObject(results, series->name, series->value);
        cJSON_AddItemToObject(samples, series->name,
                              cJSON_CreateDoubleArray(&g_array_index(series->samples, double, 0),
                                                      (int)series->samples->len));
        if (!g_str_equal(series->unit, unit))
            cJSON_AddStringToObject(other_units, series->name, series->unit);
    }
    if (other_units->child)
        json_set(record, "other_units", g_steal_pointer(&other_units));
    if (measurement->checks->child)
        json_set(record, "checks", cJSON_Duplicate(measurement->checks, TRUE));
    if (measurement->left_out)
        cJSON_AddNumberToObject(record, "left_out", (double)measurement->left_out);
}

void measurement_directions_to_json(const Measurement *measurement, cJSON *record) {
    cJSON *higher = NULL;
    EACH (Series, series, measurement->series) {
        if (series->better && !higher)
            higher = cJSON_AddObjectToObject(record, "higher_is_better");
        if (series->better == FORGE_HIGHER_IS_BETTER)
            cJSON_AddTrueToObject(higher, series->name);
    }
}

static void read_samples(Series *series, const cJSON *samples) {
    g_array_set_size(series->samples, 0);
    for (const cJSON *sample = samples->child; sample; sample = sample->next)
        if (cJSON_IsNumber(sample))
            g_array_append_val(series->samples, sample->valuedouble);
    if (!series->samples->len)
        g_array_append_val(series->samples, series->value);
}

Measurement *measurement_from_json(const cJSON *record) {
    const cJSON *results = json_get(record, "results");
    if (!cJSON_IsObject(results))
        return NULL;
    Measurement *measurement = measurement_new();
    const char *unit = json_text(record, "unit", "");
    const cJSON *higher = json_get(record, "higher_is_better"), *member = NULL;
    cJSON_ArrayForEach (member, results)
        if (cJSON_IsNumber(member) && isfinite(member->valuedouble))
            measurement_set(measurement, member->string, member->valuedouble, unit,
                            higher ? FORGE_LOWER_IS_BETTER : FORGE_NO_DIRECTION);
    Series *series = NULL;
    cJSON_ArrayForEach (member, higher)
        if (member->string && (series = measurement_find(measurement, member->string)))
            series->better = FORGE_HIGHER_IS_BETTER;
    cJSON_ArrayForEach (member, json_get(record, "samples"))
        if (member->string && (series = measurement_find(measurement, member->string)))
            read_samples(series, member);
    cJSON_ArrayForEach (member, json_get(record, "other_units"))
        if (member->string && cJSON_IsString(member) &&
            (series = measurement_find(measurement, member->string)))
            text_replace(&series->unit, g_strdup(member->valuestring));
    return measurement;
}
