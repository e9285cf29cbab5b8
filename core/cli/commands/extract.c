#include "results/extract.h"

#include "base/error.h"
#include "base/list.h"
#include "frame/cli.h"
#include "host/files.h"
#include "run/results_view.h"

typedef struct {
    const forge_option *option;
    GPtrArray *paths;
} Finding;

static void keep_file(void *user, const forge_file *file) {
    const Finding *finding = user;
    if (extractor_takes_file(finding->option, file))
        g_ptr_array_add(finding->paths, g_strdup(file->path));
}

static gboolean find_files(Instance *extractor, const forge_option *option, GError **error) {
    const char *path = extractor->context.text(&extractor->context, option->name);
    Finding finding = {option, strings_new()};
    instance_set_files(extractor, option->name, finding.paths);
    if (!path)
        return TRUE;
    g_autofree char *pattern = file_exists(path) ? path_escape_glob(path) : g_strdup(path);
    if (!files_stat(pattern, keep_file, &finding, error))
        return FALSE;
    g_ptr_array_sort(finding.paths, strings_compare);
    if (!finding.paths->len && g_file_test(path, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_FAILED, "%s holds no file named %s", path,
                    option->choices ? option->choices : "anything");
    return finding.paths->len || fail(error, ERROR_USAGE, "no such file: %s", path);
}

/* FILE is the extractor's first option of result files. Without one, it stands for the output. */
static cJSON *read_options(const Cli *cli, const Plugin *plugin, const char **output) {
    cJSON *options = flag_options(&cli->arguments);
    const forge_option *option = extractor_result_option(plugin);
    *output = option->name ? "/dev/null" : cli_operand(cli, 1);
    if (option->name)
        json_set_text(options, option->name, cli_operand(cli, 1));

    return options;
}

static gboolean run(Cli *cli, GError **error) {
    const Plugin *plugin = plugin_find(cli->host, KIND_EXTRACTOR, cli_operand(cli, 0), error);
    if (!plugin)
        return FALSE;
    Extraction request = {.op = cli_flag(cli, FLAG_OP)};
    g_autoptr(cJSON) options = read_options(cli, plugin, &request.output);
    request.options = options;
    request.filter = json_text(options, "op_filter", request.op);
    g_autoptr(Problems) problems = problems_new("--set");
    extractor_check(cli->host, plugin, options, problems, "");
    if (!problems_check(problems, error))
        return FALSE;
    if (!file_exists(request.output))
        return fail(error, ERROR_USAGE, "no such file: %s", request.output);
    g_autoptr(Instance) extractor = instance_new(cli->host, plugin, options);
    for (const forge_option *option = plugin->options; option->name; option++)
        if (extractor_option_is_files(option) && !find_files(extractor, option, error))
            return FALSE;
    g_autoptr(Measurement) measurement = measurement_new();
    gboolean success = extract_results(extractor, &request, measurement, error);
    cJSON_AddBoolToObject(cli->document, "success", success);
    measurement_to_json(measurement, cli->document);
    view_results(cli->screen, measurement);
    return success;
}

const Command command_extract = {
    .name = "extract",
    .operands = "TYPE FILE",
    .summary = "Try an extractor on a file or folder, with no config",
    .examples = "extract csv perf.csv --set op_column=name --set value_column=time --op 'mat*'\n"
                "extract stdout run.log --set 'pattern=time: ([-+0-9.eE]+)'\n"
                "extract json out.json --set preset=google-benchmark --json",
    .flags = FLAGS(FLAG_SET, FLAG_OP),
    .run = run,
};
