/* "tracks", "trends", and "regressions": the changes for the worse that have not been undone. */
#include "base/list.h"
#include "culprit.h"
#include "trends/chronicle.h"

#include <math.h>

/* `varying` remembers bulletin_varying() for each test. */
static void add_track(const Timeline *timeline, const Track *track, GHashTable *varying,
                      cJSON *entry) {
    json_set_text(entry, "type", track->type);
    json_set_text(entry, "machine", track->machine);
    if (!g_hash_table_contains(varying, track->type)) {
        g_autoptr(GPtrArray) peers = g_ptr_array_new();
        EACH (Track, other, timeline->tracks)
            if (g_str_equal(other->type, track->type))
                g_ptr_array_add(peers, (cJSON *)other->newest);
        g_hash_table_insert(varying, (char *)track->type, bulletin_varying(peers));
    }
    bulletin_set_variables(entry, track->newest, g_hash_table_lookup(varying, track->type));
}

/* One text that the page splits only when it draws the trend: "12.5 12.7*3 9:13.1". A value is of
 * the commit after the last one's unless it starts with a commit's number, and *3 counts runs. */
static char *encode_points(const Trend *trend) {
    GString *text = g_string_new(NULL);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    for (guint i = 0, next = 0; i < trend->points->len; i++) {
        const Point *point = trend_point(trend, i);
        g_string_append(text, i ? " " : "");
        if (point->commit->index != next)
            g_string_append_printf(text, "%u:", point->commit->index);
        next = point->commit->index + 1;
        g_string_append(text, g_ascii_formatd(digits, sizeof digits, "%.6g", point->value));
        if (point->runs > 1)
            g_string_append_printf(text, "*%u", point->runs);
    }
    return g_string_free(text, FALSE);
}

static double present_level(const Trend *trend) {
    if (trend->shifts->len)
        return trend_shift(trend, trend->shifts->len - 1)->after;
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < trend->points->len; i++)
        g_array_append_val(values, trend_point(trend, i)->value);
    return aggregate_values(AGGREGATE_MEDIAN, values);
}

static void add_trend(const Trend *trend, guint track, cJSON *entry) {
    g_autofree char *points = encode_points(trend);
    json_set_text(entry, "op", trend->op);
    json_set_text(entry, "unit", trend->unit);
    cJSON_AddNumberToObject(entry, "track", track);
    if (trend->better != FORGE_NO_DIRECTION)
        json_set_text(entry, "better",
                      trend->better == FORGE_HIGHER_IS_BETTER ? "higher" : "lower");
    cJSON_AddNumberToObject(entry, "level", present_level(trend));
    cJSON_AddNumberToObject(entry, "noise", trend->noise);
    json_set_text(entry, "points", points);
    if (trend->retired)
        cJSON_AddTrueToObject(entry, "retired");
    cJSON *shifts = cJSON_AddArrayToObject(entry, "shifts");
    for (guint i = 0; i < trend->shifts->len; i++) {
        const LevelShift *shift = trend_shift(trend, i);
        cJSON *item = json_append_object(shifts);
        cJSON_AddNumberToObject(item, "at", shift->at);
        cJSON_AddNumberToObject(item, "commit", trend_point(trend, shift->at)->commit->index);
        cJSON_AddNumberToObject(item, "before", shift->before);
        cJSON_AddNumberToObject(item, "after", shift->after);
        cJSON_AddNumberToObject(item, "percent", shift->percent);
        json_set_text(item, "verdict", verdict_name(shift->verdict));
    }
}

static cJSON *describe_regression(const Bulletin *bulletin, const Trend *trend, guint number,
                                  guint index) {
    const LevelShift *shift = trend_shift(trend, index);
    const Landmark *good = trend_point(trend, shift->good)->commit;
    const Landmark *bad = trend_point(trend, shift->bad)->commit;
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddNumberToObject(entry, "trend", number);
    cJSON_AddNumberToObject(entry, "shift", index);
    cJSON_AddNumberToObject(entry, "percent", shift->percent);
    cJSON_AddNumberToObject(entry, "good", good->index);
    cJSON_AddNumberToObject(entry, "bad", bad->index);
    Fault fault = {trend->track->newest, trend->track->type, trend->op, FALSE, good->id, bad->id};
    if (!culprit_add(bulletin, &fault, entry)) {
        g_autofree char *command = chronicle_bisect_command(bulletin->session, trend, shift);
        json_set_text(entry, "command", command);
    }
    return entry;
}

static int largest_first(gconstpointer a, gconstpointer b) {
    /* A change from zero has no percentage. */
    double left = fmin(fabs(json_number(*(cJSON *const *)a, "percent", NAN)), G_MAXDOUBLE);
    double right = fmin(fabs(json_number(*(cJSON *const *)b, "percent", NAN)), G_MAXDOUBLE);
    return aggregate_order(&right, &left);
}

void trends_add(const Bulletin *bulletin) {
    cJSON *tracks = cJSON_AddArrayToObject(bulletin->document, "tracks");
    cJSON *trends = cJSON_AddArrayToObject(bulletin->document, "trends");
    g_autoptr(GPtrArray) lasting = g_ptr_array_new();
    g_autoptr(GHashTable) varying =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref);
    for (guint i = 0, number = 0; i < bulletin->timeline->tracks->len; i++) {
        const Track *track = bulletin->timeline->tracks->pdata[i];
        add_track(bulletin->timeline, track, varying, json_append_object(tracks));
        EACH (Trend, trend, track->trends) {
            add_trend(trend, i, json_append_object(trends));
            for (guint j = 0; j < trend->shifts->len; j++)
                if (trend_shift(trend, j)->stands)
                    g_ptr_array_add(lasting, describe_regression(bulletin, trend, number, j));
            number++;
        }
    }
    g_ptr_array_sort(lasting, largest_first);
    cJSON *regressions = cJSON_AddArrayToObject(bulletin->document, "regressions");
    EACH (cJSON, entry, lasting)
        cJSON_AddItemToArray(regressions, entry);
}
