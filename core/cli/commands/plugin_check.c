/* Runs each conformance check in a child process, which alone loads the plugin. */
#include "base/mask.h"
#include "base/text.h"
#include "base/watchdog.h"
#include "conformance/conformance.h"
#include "frame/cli.h"
#include "frame/isolate.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 60, MOST_TABLES = 3 };

static const Check *const suites[KIND_COUNT][MOST_TABLES + 1] = {
    [KIND_RUNNER] = {common_checks, runner_command_checks, runner_file_checks},
    [KIND_EXTRACTOR] = {common_checks, extractor_checks},
    [KIND_STORE] = {common_checks, store_checks},
    [KIND_BISECT] = {common_checks, strategy_checks},
};

typedef struct {
    Cli *cli;
    const char *path, *scratch;
    Trial trial;
    const Check *check;
    Fd printed; /* What the child writes to stdout and stderr. */
    guint children, passed, failed, skipped;
    gboolean halted;
} Checker;

/* In the child: cuts the plugin off from the user's home and screen, and loads it. */
static gboolean load(Checker *checker, GError **error) {
    Host *host = checker->trial.host;
    text_replace(&host->home, g_build_filename(checker->trial.folder, "home", NULL));
    g_setenv("FORGE_HOME", host->home, TRUE);
    host->listener = (Listener){0};
    dup2(checker->printed, STDOUT_FILENO);
    dup2(checker->printed, STDERR_FILENO);
    checker->trial.plugin = plugin_load(host, checker->path, error);
    return checker->trial.plugin != NULL;
}

static char *find_kind(void *user, GError **error) {
    Checker *checker = user;
    if (!load(checker, error))
        return NULL;
    g_autoptr(GPtrArray) settings = trial_settings(&checker->trial, error);
    return settings ? g_strdup(plugin_kind_name(checker->trial.plugin->kind)) : NULL;
}

static void read_handlers(sighandler_t *handlers) {
    for (int signal = 1; signal < SIGSYS; signal++) {
        struct sigaction action = {0};
        sigaction(signal, NULL, &action);
        handlers[signal] = action.sa_handler;
    }
}

/* Fails with ERROR_FAILED if a rule is broken. Returns "pass", or why the check was skipped. */
static char *try_check(void *user, GError **error) {
    Checker *checker = user;
    sighandler_t before[SIGSYS], after[SIGSYS];
    read_handlers(before);
    if (!load(checker, error))
        return NULL;
    if (!checker->check->run(&checker->trial, error)) {
        (*error)->domain = ERROR_DOMAIN;
        (*error)->code = checker->trial.crashed ? ERROR_BROKEN : ERROR_FAILED;
        return NULL;
    }
    read_handlers(after);
    for (int signal = 1; signal < SIGSYS; signal++)
        if (!expect(before[signal] == after[signal] || signal == WATCHDOG_SIGNAL, error,
                    "it changed the handler of signal %d", signal))
            return NULL;
    (void)fflush(stdout);
    return g_strdup(checker->trial.skipped ? checker->trial.skipped : "pass");
}

static char *run_child(Checker *checker, char *(*work)(void *, GError **), GError **error) {
    g_autofree char *folder = g_strdup_printf("%s/%u", checker->scratch, checker->children++);
    g_autofree char *log = g_build_filename(folder, "printed", NULL);
    g_auto(Fd) printed = file_create(log, O_WRONLY | O_APPEND, error);
    if (printed < 0)
        return NULL;
    checker->printed = printed;
    checker->trial.folder = folder;
    Isolated job = {
        .work = work, .user = checker, .path = checker->path, .seconds = checker->trial.seconds};
    g_autofree char *result = isolate_run(checker->cli->host, &job, error);
    checker->trial.folder = NULL;
    if (job.timed_out && checker->check) {
        (*error)->code = ERROR_FAILED;
        checker->halted = TRUE;
    }
    g_autofree char *text = NULL;
    if (!g_file_get_contents(log, &text, NULL, NULL) || !*text)
        return g_steal_pointer(&result);
    if (!result)
        screen_say(checker->cli->screen, SAY_WARNING, "the plugin printed:\n%s", g_strchomp(text));
    else if (checker->check)
        error_set(error, ERROR_FAILED, "it printed, instead of calling note(): %.200s",
                  g_strchomp(text));
    return checker->check ? NULL : g_steal_pointer(&result);
}

static void report(Checker *checker, const char *result, const char *detail) {
    const Check *check = checker->check;
    cJSON *item = json_append_object(json_get(checker->cli->document, "checks"));
    json_set_text(item, "name", check->name);
    json_set_text(item, "rule", check->rule);
    json_set_text(item, "result", result);
    g_autofree char *masked = detail ? mask_text(detail) : NULL;
    json_set_text(item, "detail", masked);
    gboolean skipped = g_str_equal(result, "skip");
    Tone tone = skipped ? SAY_INFO : detail ? SAY_BAD : SAY_GOOD;
    *(skipped ? &checker->skipped : detail ? &checker->failed : &checker->passed) += 1;
    screen_say(checker->cli->screen, tone, "%-5s %-13s %s%s%s", result, check->name, check->rule,
               !detail   ? ""
               : skipped ? ": "
                         : "\n      ",
               detail ? detail : "");
}

/* FALSE for a crash, or a signal to forge. */
static gboolean run_check(Checker *checker, const Check *check, GError **error) {
    checker->check = check;
    if (checker->halted) {
        report(checker, "skip", "an earlier check failed");
        return TRUE;
    }
    g_autoptr(GError) cause = NULL;
    g_autofree char *result = run_child(checker, try_check, &cause);
    if (result) {
        gboolean passed = g_str_equal(result, "pass");
        report(checker, passed ? "pass" : "skip", passed ? NULL : result);
        return TRUE;
    }
    gboolean crashed = error_code(cause) != ERROR_FAILED;
    if (error_code(cause) != ERROR_STOPPED)
        report(checker, crashed ? "crash" : "fail", cause->message);
    checker->halted |= check->basic;
    return !crashed || fail_with(error, &cause);
}

static gboolean run_suite(Checker *checker, GError **error) {
    Cli *cli = checker->cli;
    g_autofree char *name = run_child(checker, find_kind, error);
    if (!name)
        return FALSE;
    PluginKind kind = plugin_kind_named(name);
    json_set_text(cli->document, "kind", name);
    if (kind == KIND_COUNT)
        return fail(error, ERROR_BROKEN, "%s wrote to a descriptor of forge's", checker->path);
    if (checker->trial.sample && kind != KIND_EXTRACTOR)
        return fail(error, ERROR_USAGE, "only an extractor takes a SAMPLE");
    if (kind == KIND_STORE && checker->trial.options->child)
        screen_say(cli->screen, SAY_WARNING,
                   "a store outside FORGE_HOME keeps the test records, in repositories named %s-*",
                   checker->trial.name);
    for (const Check *const *table = suites[kind]; *table; table++)
        for (const Check *check = *table; check->name; check++)
            if (!run_check(checker, check, error))
                return FALSE;
    json_set(cli->document, "success", cJSON_CreateBool(!checker->failed));
    if (checker->failed)
        return fail(error, ERROR_FAILED, "%s fails %u of %u checks", checker->path, checker->failed,
                    checker->passed + checker->failed);
    screen_say(cli->screen, SAY_GOOD, "%s conforms: %u passed, %u skipped", checker->path,
               checker->passed, checker->skipped);
    return TRUE;
}

static gboolean read_limit(double *seconds, GError **error) {
    const char *text = g_getenv("FORGE_CHECK_TIMEOUT");
    *seconds = DEFAULT_SECONDS;
    return !text || (text_to_number(text, seconds) && *seconds > 0) ||
           fail(error, ERROR_USAGE, "FORGE_CHECK_TIMEOUT must be a number of seconds");
}

static gboolean run(Cli *cli, GError **error) {
    g_autofree char *path = g_canonicalize_filename(cli_operand(cli, 0), NULL);
    g_autoptr(cJSON) options = flag_options(&cli->arguments);
    Trial trial = {.host = cli->host, .options = options, .sample = cli_operand(cli, 1)};
    json_set_text(cli->document, "path", path);
    cJSON_AddArrayToObject(cli->document, "checks");
    if (trial.sample && !g_file_test(trial.sample, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_USAGE, "no such file: %s", trial.sample);
    if (!read_limit(&trial.seconds, error))
        return FALSE;
    g_autofree char *made = g_dir_make_tmp("forge-check-XXXXXX", error);
    if (!made)
        return FALSE;
    g_autofree char *scratch = g_canonicalize_filename(made, NULL);
    g_autofree char *name = g_path_get_basename(scratch);
    trial.name = name;
    Checker checker = {.cli = cli, .path = path, .scratch = scratch, .trial = trial};
    gboolean conforms = run_suite(&checker, error);
    return file_remove_tree(scratch, conforms ? error : NULL) && conforms;
}

const Command command_plugin_check = {
    .name = "plugin check",
    .operands = "FILE.so [SAMPLE]",
    .summary = "Run the conformance checks of a plugin's kind",
    .examples = "plugin check build/store-mine.so\n"
                "plugin check build/runner-board.so --set host=board1\n"
                "plugin check build/extractor-mylog.so real-output.log --json",
    .flags = FLAGS(FLAG_SET),
    .run = run,
};
