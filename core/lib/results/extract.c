#include "results/extract.h"

#include "base/decoder.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "host/options.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMES_SHOWN = 20, MOST_FAILURES_SHOWN = 10 };

const forge_option result_keys[] = {
    {"type", FORGE_OPTION_TEXT, 0, NULL, NULL, "The extractor; \"file\" means the one in format"},
    {"format", FORGE_OPTION_TEXT, 0, "csv", NULL, "The extractor of type \"file\""},
    {"aggregate", FORGE_OPTION_TEXT, 0, NULL, AGGREGATE_CHOICES, "Of one operator's rows"},
    {"op_filter", FORGE_OPTION_TEXT, 0, NULL, NULL, "Selects operators in place of --op"},
    {"better", FORGE_OPTION_TEXT, 0, NULL, "lower|higher", "Which way is an improvement"},
    {"encoding", FORGE_OPTION_TEXT, 0, NULL, NULL, "Of the output or files; UTF-8 if unset"},
    {"append", FORGE_OPTION_FLAG, 0, NULL, NULL,
     "Whether the test adds to its file or rewrites it"},
    {"unit", FORGE_OPTION_TEXT, 0, NULL, NULL, "A label for the numbers"},
    {0},
};

const char *extractor_name(const cJSON *options) {
    const char *type = json_text(options, "type", json_get(options, "path") ? "file" : "stdout");
    return g_str_equal(type, "file") ? option_text(result_keys, options, "format") : type;
}

void extractor_check(Host *host, const Plugin *plugin, const cJSON *options, Problems *problems,
                     const char *path) {
    instance_check(host, plugin, options, result_keys, problems, path);
    const char *encoding = json_text(options, "encoding", NULL);
    g_autofree char *inner = key_path(path, "encoding");
    if (encoding && !decoder_knows(encoding))
        problems_add(problems, json_get(options, "encoding"), inner,
                     "unknown encoding '%s'; `iconv -l` lists them", encoding);
}

const forge_option *extractor_result_option(const Plugin *plugin) {
    const forge_option *option = plugin->options;
    while (option->name && option->type != FORGE_OPTION_RESULT_FILES)
        option++;
    return option;
}

gboolean extractor_option_is_files(const forge_option *option) {
    return option->type == FORGE_OPTION_RESULT_FILES || option->type == FORGE_OPTION_INPUT_FILES;
}

gboolean extractor_takes_file(const forge_option *option, const forge_file *file) {
    if (!option->choices || g_str_equal(file->path, file->match))
        return TRUE;
    g_auto(GStrv) patterns = g_strsplit(option->choices, "|", -1);
    g_autofree char *name = g_path_get_basename(file->path);
    for (char **pattern = patterns; *pattern; pattern++)
        if (text_matches(*pattern, name))
            return TRUE;
    return FALSE;
}

typedef struct {
    char *metric, *unit;
    forge_direction better;
    Tally tally;
} Measure;

/* All that the extractor said about one operator. */
typedef struct {
    char *name; /* "" in data without names. */
    GPtrArray *measures;
    guint64 marks[FORGE_MARK_UNREADABLE + 1];
    char *failure, *unreadable; /* The first of each. */
    gboolean listed;
    guint64 old; /* How many of its next samples and marks are from earlier runs. */
} Operator;

typedef struct {
    forge_extraction face;
    Aggregate how;
    GPtrArray *operators;
    GHashTable *by_name;
} Collector;

static void measure_free(gpointer data) {
    Measure *measure = data;
    g_free(measure->metric);
    g_free(measure->unit);
    tally_clear(&measure->tally);
    g_free(measure);
}

static void operator_free(gpointer data) {
    Operator *op = data;
    g_free(op->name);
    g_ptr_array_unref(op->measures);
    g_free(op->failure);
    g_free(op->unreadable);
    g_free(op);
}

static Operator *operator_named(Collector *collector, const char *name) {
    Operator *op = g_hash_table_lookup(collector->by_name, name ? name : "");
    if (!op) {
        op = g_new(Operator, 1);
        *op = (Operator){.name = g_strdup(name ? name : ""),
                         .measures = g_ptr_array_new_with_free_func(measure_free)};
        g_hash_table_insert(collector->by_name, op->name, op);
    }
    return op;
}

static Measure *measure_for(Operator *op, const forge_sample *sample, Aggregate how) {
    EACH (Measure, measure, op->measures)
        if (g_strcmp0(measure->metric, sample->metric) == 0)
            return measure;
    Measure *measure = g_new(Measure, 1);
    *measure =
        (Measure){g_strdup(sample->metric), g_strdup(sample->unit), sample->better, {.how = how}};
    g_ptr_array_add(op->measures, measure);
    return measure;
}

static void count_old_sample(forge_extraction *run, const forge_sample *sample) {
    operator_named((Collector *)run, sample->op)->old++;
}

static void count_old_mark(forge_extraction *run, const char *name, G_GNUC_UNUSED forge_mark mark,
                           G_GNUC_UNUSED const char *detail) {
    operator_named((Collector *)run, name)->old++;
}

/* The operator, or NULL if what is reported of it now is from an earlier run. */
static Operator *operator_now(Collector *collector, const char *name) {
    Operator *op = operator_named(collector, name);
    if (op->old) {
        op->old--;
        return NULL;
    }
    if (!op->listed)
        g_ptr_array_add(collector->operators, op);
    op->listed = TRUE;
    return op;
}

static void collect_sample(forge_extraction *run, const forge_sample *given) {
    Collector *collector = (Collector *)run;
    forge_sample sample;
    plugin_copy_struct(&sample, sizeof sample, given);
    Operator *op = operator_now(collector, sample.op);
    if (!op)
        return;
    Measure *measure = measure_for(op, &sample, collector->how);
    if (op->unreadable || (collector->how == AGGREGATE_FIRST && measure->tally.calls > 0))
        return;
    if (given->size < sizeof(size_t) + sizeof sample.op + sizeof sample.value)
        op->unreadable = g_strdup("the extractor did not set the sample's size");
    else if (!isfinite(sample.value))
        op->unreadable =
            g_strdup(isnan(sample.value) ? "the value is NaN" : "the value is infinite");
    else if (g_strcmp0(measure->unit, sample.unit) != 0)
        op->unreadable =
            g_strdup_printf("its values are in both '%s' and '%s'",
                            measure->unit ? measure->unit : "", sample.unit ? sample.unit : "");
    else
        tally_add(&measure->tally, sample.value, sample.calls > 0 ? sample.calls : 1);
}

static void collect_mark(forge_extraction *run, const char *name, forge_mark mark,
                         const char *detail) {
    Operator *op = operator_now((Collector *)run, name);
    if (!op)
        return;
    if (mark < FORGE_MARK_PASS || mark > FORGE_MARK_UNREADABLE)
        mark = FORGE_MARK_UNREADABLE;
    op->marks[mark]++;
    if (mark == FORGE_MARK_FAIL && !op->failure)
        op->failure = g_strdup(detail && *detail ? detail : "failed");
    if (mark == FORGE_MARK_UNREADABLE && !op->unreadable)
        op->unreadable = g_strdup(detail ? detail : "the value is unreadable");
}

static gboolean matches_loosely(const char *pattern, const char *name) {
    g_autofree char *folded_pattern = text_fold_name(pattern);
    g_autofree char *folded_name = text_fold_name(name);
    return text_matches(folded_pattern, folded_name);
}

static gboolean matches_exactly(const char *pattern, const char *name) {
    return g_str_equal(pattern, name);
}

/* The operators without a name, and those that the strictest reading of the filter finds. */
static GPtrArray *select_operators(const Collector *collector, const char *filter, gboolean loose) {
    gboolean (*const readings[])(const char *, const char *) = {
        matches_exactly, text_matches, loose ? matches_loosely : NULL, NULL};
    GPtrArray *selected = g_ptr_array_new();
    gboolean found = FALSE;
    for (size_t i = 0; readings[i] && !found; i++) {
        g_ptr_array_set_size(selected, 0);
        EACH (Operator, op, collector->operators)
            if (!*op->name || !filter || readings[i](filter, op->name)) {
                g_ptr_array_add(selected, op);
                found |= *op->name != '\0';
            }
    }
    return selected;
}

static gboolean explain_no_match(const Collector *collector, const char *filter, GError **error) {
    if (!collector->operators->len)
        return fail(error, ERROR_FAILED, "no result: the data holds none");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (Operator, op, collector->operators)
        g_ptr_array_add(names, op->name);
    g_autofree char *list = text_list(names, MOST_NAMES_SHOWN);
    return fail(error, ERROR_FAILED, "no result matches '%s'; the names present are: %s", filter,
                list);
}

forge_direction extractor_direction(const cJSON *options) {
    const char *better = json_text(options, "better", NULL);
    return !better                        ? FORGE_NO_DIRECTION
           : g_str_equal(better, "lower") ? FORGE_LOWER_IS_BETTER
                                          : FORGE_HIGHER_IS_BETTER;
}

static void keep_operator(Operator *op, const char *name, const cJSON *options, Measurement *into) {
    forge_direction chosen = extractor_direction(options);
    EACH (Measure, measure, op->measures) {
        g_autofree char *key = measure->metric ? key_path(name ? name : "", measure->metric)
                                               : g_strdup(name ? name : "value");
        /* One word in the config cannot be right for both an error and a similarity. */
        gboolean own = !chosen || (measure->metric && measure->better);
        measurement_set(into, key, tally_result(&measure->tally),
                        json_text(options, "unit", measure->unit ? measure->unit : ""),
                        own ? measure->better : chosen);
    }
    into->left_out += op->marks[FORGE_MARK_MISSING];
    name = name ? name : "value";
    gboolean judged = op->failure || op->marks[FORGE_MARK_PASS];
    if (judged || op->marks[FORGE_MARK_SKIP])
        cJSON_AddStringToObject(into->checks, name,
                                op->failure ? "fail"
                                : judged    ? "pass"
                                            : "skip");
    if (judged && !op->measures->len)
        measurement_set(into, name, op->failure ? 0 : 1, "pass", FORGE_HIGHER_IS_BETTER);
}

static gboolean keep_selected(GPtrArray *selected, const Extraction *request, Measurement *into,
                              GError **error) {
    EACH (Operator, op, selected)
        if (op->unreadable)
            return fail(error, ERROR_FAILED, "unreadable result%s%s: %s", *op->name ? " for " : "",
                        op->name, op->unreadable);
    g_autoptr(GString) failures = g_string_new(NULL);
    guint failed = 0;
    gboolean any = FALSE, skipped = FALSE;
    EACH (Operator, op, selected) {
        /* Beside named operators, one without a name is not the one that --op asks for. */
        const char *unnamed = selected->len > 1 ? "(unnamed)" : request->op;
        keep_operator(op, *op->name ? op->name : unnamed, request->options, into);
        any |= op->measures->len || op->marks[FORGE_MARK_PASS];
        skipped |= op->marks[FORGE_MARK_SKIP] > 0;
        if (op->failure && failed++ < MOST_FAILURES_SHOWN)
            g_string_append_printf(failures, "\n  %s%s%s", op->name, *op->name ? ": " : "",
                                   op->failure);
    }
    if (failed)
        return fail(error, ERROR_FAILED, "%u of %u check%s failed:%s", failed, selected->len,
                    selected->len == 1 ? "" : "s", failures->str);
    return any || fail(error, ERROR_FAILED, "no result: %s",
                       skipped ? "every selected test was skipped"
                               : "every selected cell is empty or N/A");
}

gboolean extract_results(Instance *extractor, const Extraction *request, Measurement *into,
                         GError **error) {
    const forge_extractor *calls = &extractor->plugin->extractor;
    const char *aggregate =
        json_text(request->options, "aggregate", calls->aggregate ? calls->aggregate : "last");
    g_autoptr(GPtrArray) operators = g_ptr_array_new();
    g_autoptr(GHashTable) by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, operator_free);
    Collector collector = {.face = {.size = sizeof(forge_extraction),
                                    .output = request->output,
                                    .encoding = json_text(request->options, "encoding", NULL),
                                    .aggregate = aggregate,
                                    .sample = collect_sample,
                                    .mark = collect_mark},
                           .how = aggregate_named(aggregate),
                           .operators = operators,
                           .by_name = by_name};
    if (collector.how == AGGREGATE_COUNT)
        return fail(error, ERROR_BROKEN, "%s: unknown default aggregate '%s'",
                    extractor->plugin->path, aggregate);
    if (request->earlier) {
        Collector counter = collector;
        counter.face.sample = count_old_sample;
        counter.face.mark = count_old_mark;
        /* It may have held no more than a header, and then there is nothing to pass over. */
        INSTANCE_CALL(request->earlier, NULL, extractor.extract, &counter.face);
    }
    if (!INSTANCE_CALL(extractor, error, extractor.extract, &collector.face))
        return FALSE;
    g_autoptr(GPtrArray) selected = select_operators(
        &collector, request->filter, (calls->flags & FORGE_EXTRACTOR_LOOSE_NAMES) != 0);
    return selected->len ? keep_selected(selected, request, into, error)
                         : explain_no_match(&collector, request->filter, error);
}
