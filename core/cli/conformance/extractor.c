/* An extractor must turn input that holds no result into a failure with a cause. */
#include "conformance.h"

#include "base/list.h"
#include "results/extract.h"

#include <string.h>

/* The lengths are primes, so that no array of fixed-width values fills a file. */
enum { NOISE_BYTES = 4099, REFERENCE_BYTES = 8209, LINE_BYTES = 1000003, SAMPLE_CUTS = 200 };

typedef struct {
    const char *data;
    size_t length;
} Bytes;

#define BYTES(literal) \
    { (literal), sizeof(literal) - 1 }

/* Bytes that spell no digit or letter. */
static char *make_noise(size_t length) {
    char *noise = g_malloc(length);
    for (size_t i = 0; i < length; i++) {
        size_t mixed = (i * i * 31 + i * length) % 160;
        noise[i] = (char)(mixed < ' ' ? mixed : mixed + 96);
    }
    return noise;
}

/* A name that each of the option's globs would take, since a reader may go by the name. */
static GPtrArray *input_names(const forge_option *option) {
    GPtrArray *names = strings_new();
    g_auto(GStrv) globs = g_strsplit(option->choices ? option->choices : "input", "|", -1);
    for (char **glob = globs; *glob; glob++)
        g_ptr_array_add(names, g_strdup(g_strdelimit(*glob, "*?/", 'x')));
    return names;
}

/* Gives `path` as the output and as every result file. Input files are `reference` or, if that is
 * NULL, the user's. Returns the results as JSON. */
static char *extract_file(const Trial *trial, const cJSON *options, const char *path,
                          const char *reference, GError **error) {
    g_autoptr(Instance) extractor = instance_new(trial->host, trial->plugin, options);
    for (const forge_option *option = trial->plugin->options; option->name; option++) {
        if (!extractor_option_is_files(option))
            continue;
        const char *given = extractor->context.text(&extractor->context, option->name);
        GPtrArray *paths = strings_new();
        if (option->type == FORGE_OPTION_RESULT_FILES)
            g_ptr_array_add(paths, g_strdup(path));
        else if (given)
            g_ptr_array_add(paths, g_strdup(reference ? reference : given));
        instance_set_files(extractor, option->name, paths);
    }
    g_autoptr(Measurement) measurement = measurement_new();
    Extraction request = {.options = options, .output = path};
    if (!extract_results(extractor, &request, measurement, error))
        return NULL;
    g_autoptr(cJSON) record = cJSON_CreateObject();
    measurement_to_json(measurement, record);
    return json_print(json_get(record, "results"), FALSE);
}

static gboolean expect_fair_failure(const GError *cause, GError **error) {
    return expect(error_code(cause) != ERROR_BROKEN, error,
                  "unreadable input is FORGE_FAILED, but forge's own failure was reported: %s",
                  cause->message) &&
           expect(!g_str_has_suffix(cause->message, "without giving a cause"), error, "%s",
                  cause->message);
}

/* Tries the input under each file name and each set of options. */
static gboolean expect_no_result(const Trial *trial, GPtrArray *settings, Bytes input,
                                 GError **error) {
    g_autofree char *reference = g_build_filename(trial->folder, "reference", NULL);
    g_autofree char *noise = make_noise(REFERENCE_BYTES);
    if (!file_exists(reference) && !trial_write(reference, noise, REFERENCE_BYTES, error))
        return FALSE;
    g_autoptr(GPtrArray) names = input_names(extractor_result_option(trial->plugin));
    EACH (char, name, names) {
        g_autofree char *path = g_build_filename(trial->folder, "results", name, NULL);
        if (!trial_write(path, input.data, input.length, error))
            return FALSE;
        EACH (cJSON, options, settings) {
            g_autoptr(GError) cause = NULL;
            g_autofree char *results = extract_file(trial, options, path, reference, &cause);
            if (expect(!results, error, "it invented %s", results) &&
                expect_fair_failure(cause, error))
                continue;
            g_autofree char *text = json_print(options, FALSE);
            g_autofree char *start = g_strndup(input.data, MIN(input.length, 60));
            g_autofree char *shown = g_strescape(start, "\"");
            return fail_within(error, "given %zu bytes, '%s', and %s: ", input.length, shown, text);
        }
    }
    return TRUE;
}

static gboolean try_inputs(const Trial *trial, const Bytes *inputs, size_t count, GError **error) {
    g_autoptr(GPtrArray) settings = trial_settings(trial, error);
    for (size_t i = 0; settings && i < count; i++)
        if (!expect_no_result(trial, settings, inputs[i], error))
            return FALSE;
    return settings != NULL;
}

static gboolean check_table(Trial *trial, GError **error) {
    const forge_extractor *calls = &trial->plugin->extractor;
    return expect(!calls->aggregate || aggregate_named(calls->aggregate) != AGGREGATE_COUNT, error,
                  "'%s' is not one of " AGGREGATE_CHOICES, calls->aggregate) &&
           expect(calls->flags <= (FORGE_EXTRACTOR_LOOSE_NAMES | FORGE_EXTRACTOR_AFTER_FAILURE),
                  error, "it sets a flag that this ABI lacks");
}

static gboolean check_empty(Trial *trial, GError **error) {
    static const Bytes inputs[] = {BYTES(""),   BYTES("\r\n \t\n"), BYTES("\xEF\xBB\xBF"),
                                   BYTES("{}"), BYTES("[]"),        BYTES("<testsuites/>")};
    return try_inputs(trial, inputs, G_N_ELEMENTS(inputs), error);
}

static gboolean check_binary(Trial *trial, GError **error) {
    g_autofree char *noise = make_noise(NOISE_BYTES);
    static const char zeros[NOISE_BYTES];
    g_autofree char *nested = g_strnfill(LINE_BYTES, '[');
    const Bytes inputs[] = {{noise, NOISE_BYTES}, {zeros, NOISE_BYTES}, {nested, LINE_BYTES}};
    return try_inputs(trial, inputs, G_N_ELEMENTS(inputs), error);
}

static gboolean check_truncated(Trial *trial, GError **error) {
    /* Common formats, each cut off before its first number or verdict. */
    static const Bytes starts[] = {
        BYTES("{\"benchmarks\": [{\"name\": \"add\", \"real_time\": "),
        BYTES("<testsuites><testsuite><testcase name=\"add\" "),
        BYTES("Op Name,OP Type,Task Duration(us)\r\nadd,\"Add\",\""),
        BYTES("\x93NUMPY\x01\x00v\x00{'descr': '<f"),
        BYTES("add time: -"),
    };
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(Bytes));
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        for (Bytes cut = starts[i]; cut.length; cut.length--)
            g_array_append_val(inputs, cut);
    return try_inputs(trial, (const Bytes *)(void *)inputs->data, inputs->len, error);
}

/* A damaged copy may well hold results, so only a crash or an unfair failure counts. */
static gboolean damage_sample(const Trial *trial, const cJSON *options, GError **error) {
    g_autofree char *data = NULL;
    gsize length = 0;
    if (!g_file_get_contents(trial->sample, &data, &length, error))
        return FALSE;
    g_autofree char *name = g_path_get_basename(trial->sample);
    g_autofree char *path = g_build_filename(trial->folder, "results", name, NULL);
    for (size_t at = 0; at < length; at += 1 + length / SAMPLE_CUTS)
        for (int flip = 0; flip <= 1; flip++) {
            data[at] = (char)~data[at];
            gboolean written = trial_write(path, data, flip ? length : at, error);
            data[at] = (char)~data[at];
            if (!written)
                return FALSE;
            g_autoptr(GError) cause = NULL;
            g_free(extract_file(trial, options, path, NULL, &cause));
            if (cause && !expect_fair_failure(cause, error))
                return fail_within(error, "%s at byte %zu: ", flip ? "changed" : "cut", at);
        }
    return TRUE;
}

static gboolean check_sample(Trial *trial, GError **error) {
    if (!trial->sample) {
        trial->skipped = "no SAMPLE was given";
        return TRUE;
    }
    g_autoptr(GPtrArray) settings = trial_settings(trial, error);
    if (!settings)
        return FALSE;
    const cJSON *options = settings->pdata[0];
    g_autofree char *first = extract_file(trial, options, trial->sample, NULL, error);
    if (!first || !damage_sample(trial, options, error))
        return FALSE;
    g_autofree char *second = extract_file(trial, options, trial->sample, NULL, error);
    return second && expect_text("the second reading", second, first, error);
}

const Check extractor_checks[] = {
    {"table", "Its default aggregate and its flags exist", check_table, TRUE},
    {"empty", "Empty input gives no result", check_empty, FALSE},
    {"binary", "Binary input or an endless line gives no result", check_binary, FALSE},
    {"truncated", "Input cut off before its first value gives no result", check_truncated, FALSE},
    {"sample", "The sample reads the same twice, and damage to it does no harm", check_sample,
     FALSE},
    {0},
};
