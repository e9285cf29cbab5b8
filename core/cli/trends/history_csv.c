#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "history_view.h"

#include <csv.h>
#include <string.h>

#define HEADER "commit,subject,timestamp,type,machine,variables,success,op,value,unit\r\n"

/* Whether a spreadsheet would take it for a formula, a number, a date or a truth value. */
static gboolean is_active(const char *text) {
    static GRegex *active;
    if (!active)
        active = g_regex_new("^ *([=+@\\t\\r\\n'#-]|(true|false)$|(?=\\D*+\\d)([\\d.,:/+e%() "
                             "$€£¥￥年月日时分秒-]|[ap]m|"
                             "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
                             "(uary|ruary|ch|il|y|ust|tember|t|ober|ember)?)++$)",
                             G_REGEX_CASELESS | G_REGEX_OPTIMIZE, 0, NULL);
    return g_regex_match(active, text, 0, NULL);
}

static void add_text(GString *row, const char *text, char end) {
    g_autofree char *masked = mask_text(text);
    g_autofree char *valid = g_utf8_make_valid(masked, -1);
    g_autofree char *cell = g_strconcat(is_active(valid) ? "'" : "", valid, NULL);
    size_t start = row->len, length = csv_write(NULL, 0, cell, strlen(cell));
    csv_write(g_string_set_size(row, start + length)->str + start, length, cell, strlen(cell));
    g_string_append_c(row, end);
}

/* The cells that all the results of a run share. */
static char *describe_run(const StoredRun *run) {
    const cJSON *record = run->record, *variables = json_get(record, "variables");
    g_autofree char *listed = variables && variables->child ? json_print(variables, FALSE) : NULL;
    const char *cells[] = {run->commit->id,
                           *run->commit->id ? run->commit->subject : "",
                           json_text(record, "timestamp", ""),
                           json_text(record, "type", ""),
                           json_text(record, "machine", ""),
                           listed ? listed : ""};
    GString *row = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        add_text(row, cells[i], ',');
    return g_string_free(g_string_append(row, record_succeeded(record) ? "true," : "false,"),
                         FALSE);
}

static void add_row(GString *table, const char *run, const char *op, const char *value,
                    const char *unit) {
    add_text(g_string_append(table, run), op, ',');
    g_string_append_printf(table, "%s,", value);
    add_text(table, unit, '\r');
    g_string_append_c(table, '\n');
}

void view_history_csv(const Timeline *timeline) {
    g_autoptr(GString) table = g_string_new(HEADER);
    EACH (StoredRun, run, timeline->runs->list) {
        g_autofree char *shared = describe_run(run);
        g_autoptr(Measurement) measurement = measurement_from_json(run->record);
        size_t before = table->len;
        if (measurement)
            EACH (Series, series, measurement->series) {
                g_autofree char *value = text_from_number(series->value);
                add_row(table, shared, series->name, value, series->unit);
            }
        if (table->len == before)
            add_row(table, shared, json_text(run->record, "op", ""), "", "");
    }
    /* Excel reads UTF-8 only after a byte order mark, which other readers are spared if they can
     * be. */
    (void)fputs(g_str_is_ascii(table->str) ? "" : "\xEF\xBB\xBF", stdout);
    (void)fputs(table->str, stdout);
    (void)fflush(stdout);
}
