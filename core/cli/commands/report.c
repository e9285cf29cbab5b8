#include "base/error.h"
#include "report/bulletin.h"
#include "report/render.h"
#include "trends/chronicle.h"

#include <stdlib.h>
#include <string.h>

/* A link is written through, and a device or a pipe is written to: neither is replaced. */
static gboolean write_file(const char *path, const char *text, GError **error) {
    if (file_exists(path) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return file_write(path, text, strlen(text), WRITE_PLAIN, error);
    g_autofree char *target = realpath(path, NULL);
    return file_write(target ? target : path, text, strlen(text), WRITE_ATOMIC, error) ||
           fail_within(error, "cannot write %s: ", path);
}

static void add_counts(cJSON *summary, const cJSON *bulletin) {
    static const char *const lists[][2] = {
        {"trends", "trends"},           {"bisects", "bisects"},
        {"suite_runs", "suite_runs"},   {"regressions", "regressions"},
        {"failing_tests", "red_tests"}, {"other_culprits", "findings"}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        cJSON_AddNumberToObject(summary, lists[i][0],
                                cJSON_GetArraySize(json_get(bulletin, lists[i][1])));
    cJSON_AddNumberToObject(summary, "failing_cases", json_number(bulletin, "red_case_count", 0));
    cJSON_AddBoolToObject(
        summary, "head_tested",
        !json_is_true(bulletin, "stale") &&
            (json_number(bulletin, "runs", 0) > 0 || json_is_true(bulletin, "suites_count")));
    cJSON_AddBoolToObject(summary, "older_left_out",
                          json_is_true(bulletin, "cut") || json_get(bulletin, "shallow"));
}

static gboolean run(Cli *cli, GError **error) {
    const char *output = cli_flag(cli, FLAG_OUTPUT);
    gboolean markdown = cli_flag(cli, FLAG_MARKDOWN) || (output && g_str_has_suffix(output, ".md"));
    output = output ? output : markdown ? "-" : "report.html";
    if (!*output || g_str_has_suffix(output, "/") || g_file_test(output, G_FILE_TEST_IS_DIR))
        return fail(error, ERROR_USAGE, "--output must name a file, and '%s' does not", output);
    g_autoptr(Session) session = session_open(cli, FALSE, error);
    g_autoptr(cJSON) bulletin = session ? bulletin_read(session, error) : NULL;
    if (!bulletin)
        return FALSE;
    g_autofree char *text = markdown ? render_markdown(bulletin) : render_page(bulletin);
    add_counts(cli->document, bulletin);
    if (g_str_equal(output, "-")) {
        json_set_text(cli->document, "text", text);
        cli_write(cli, text);
        return TRUE;
    }
    if (!write_file(output, text, error))
        return FALSE;
    g_autofree char *path = g_canonicalize_filename(output, NULL);
    g_autofree char *headline = render_headline(bulletin);
    json_set_text(cli->document, "path", path);
    screen_say(cli->screen, SAY_INFO, "%s\nReport: %s", headline, path);
    return TRUE;
}

const Command command_report = {
    .name = "report",
    .operands = "REPO [REV]",
    .summary = "Write one web page of regressions, failures, trends, bisects and suites",
    .examples = "report my_repo -o report.html\n"
                "report my_repo -t perf --op 'matmul*'\n"
                "report my_repo --markdown",
    .flags = FLAGS(FLAG_OUTPUT, FLAG_MARKDOWN, HISTORY_FLAGS),
    .run = run,
};
