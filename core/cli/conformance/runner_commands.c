/* A runner must run a command as this machine would, and end all of it when told to. */
#include "stage.h"

#include "frame/isolate.h"

#include <errno.h>
#include <string.h>

/* A process shows that it lives by adding to a file, since its pid may be another machine's. It
 * gives up after two minutes, or when the folder goes, whatever the runner does. */
#define BEAT(file) "i=0; while [ $i -lt 2400 ] && echo >>" file "; do i=$((i+1)); sleep 0.05; done"
#define AWAIT(file) "until [ -s " file " ]; do sleep 0.02; done; "

enum { ALIVE_TRIES = 20, LARGE_BYTES = 300000 };

/* Looks up to `tries` times for the processes that write `file` to be alive, or to be gone. */
static gboolean expect_life(Stage *stage, const char *file, gboolean alive, int tries,
                            const char *complaint, GError **error) {
    stage->on_output = NULL;
    while (tries-- > 0) {
        if (!stage_shell(stage, NULL, error,
                         ": >>$1; a=$(wc -c <$1); sleep 0.3; [ $a = $(wc -c <$1) ] || echo alive",
                         file))
            return FALSE;
        if ((stage->out->len > 0) == alive)
            return TRUE;
    }
    return fail(error, ERROR_FAILED, "%s", complaint);
}

static char *machine_name(const Stage *stage) {
    Instance *runner = stage->place->runner;
    char *name = g_strdup(runner->plugin->runner.machine(instance_enter(runner)));
    instance_leave(runner, FORGE_OK, NULL);
    /* A second line says which of several machines ran the last command. */
    return name ? g_strdelimit(name, "\n", '\0') : NULL;
}

static gboolean check_open(Trial *trial, GError **error) {
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    if (!stage)
        return FALSE;
    g_autofree char *before = machine_name(stage);
    if (!expect(before && *before, error, "machine() gave no name") ||
        !stage_shell(stage, "hello\n", error, "echo hello"))
        return FALSE;
    g_autofree char *after = machine_name(stage);
    return expect_text("the machine's name, asked again,", after, before, error);
}

static gboolean expect_ending(Stage *stage, forge_command command, forge_ending how, int code,
                              GError **error) {
    return stage_run(stage, command, error) && stage_expect_ending(stage, how, code, error);
}

static gboolean check_exit_codes(Trial *trial, GError **error) {
    static const int codes[] = {1, 2, 126, 127, 128 + SIGKILL, 255, 0};
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    for (size_t i = 0; stage && i < G_N_ELEMENTS(codes); i++) {
        g_autofree char *script = g_strdup_printf("exit %d", codes[i]);
        if (!expect_ending(stage, (forge_command){.argv = SCRIPT(script)}, FORGE_EXITED, codes[i],
                           error))
            return FALSE;
    }
    return stage != NULL;
}

static gboolean check_signals(Trial *trial, GError **error) {
    static const int signals[] = {SIGKILL, SIGTERM, SIGPIPE};
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    for (size_t i = 0; stage && i < G_N_ELEMENTS(signals); i++) {
        g_autofree char *script = g_strdup_printf("kill -%d $$", signals[i]);
        if (!expect_ending(stage, (forge_command){.argv = SCRIPT(script)}, FORGE_SIGNALED,
                           signals[i], error))
            return FALSE;
    }
    return stage != NULL;
}

static gboolean check_not_started(Trial *trial, GError **error) {
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    if (!stage)
        return FALSE;
    g_autofree char *absent = g_build_filename(stage->dir, "absent", NULL);
    return expect_ending(stage, (forge_command){.argv = ARGS(trial->name)}, FORGE_NOT_STARTED,
                         ENOENT, error) &&
           expect_ending(stage, (forge_command){.argv = ARGS("./keep")}, FORGE_NOT_STARTED, EACCES,
                         error) &&
           expect_ending(stage, (forge_command){.argv = ARGS("true"), .dir = absent},
                         FORGE_NOT_STARTED, ENOENT, error) &&
           stage_shell(stage, "", error, "true");
}

static gboolean check_streams(Trial *trial, GError **error) {
    static const char bytes[] = "\0\377\r\n\033~.";
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    return stage && stage_shell(stage, "a\nc", error, "echo a; printf b >&2; printf c") &&
           expect_text("standard error", stage->err->str, "b", error) &&
           stage_shell(stage, NULL, error, "printf '\\000\\377\\r\\n\\033~.'") &&
           expect(stage->out->len == sizeof bytes - 1 &&
                      memcmp(stage->out->str, bytes, sizeof bytes) == 0,
                  error, "binary output was changed") &&
           stage_shell(stage, NULL, error, "head -c $1 /dev/zero >&2; head -c $1 /dev/zero",
                       "3000000") &&
           expect(stage->out->len == 3000000 && stage->err->len == 3000000, error,
                  "of 3000000 bytes on each stream, %zu and %zu came", stage->out->len,
                  stage->err->len);
}

static gboolean check_arguments(Trial *trial, GError **error) {
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    if (!stage)
        return FALSE;
    forge_command command = {
        .argv = ARGS("printf", "<%s>", "", " ", "a\nb\n", "-n", "*", "A=b", "\\", AWKWARD_TEXT)};
    g_autofree char *dir = g_build_filename(stage->dir, AWKWARD_TEXT, NULL);
    return stage_expect(stage, command, "<>< ><a\nb\n><-n><*><A=b><\\><" AWKWARD_TEXT ">", error) &&
           stage_shell(stage, "", error, "mkdir \"$1\" && echo here >\"$1/file\"", dir) &&
           stage_expect(stage, (forge_command){.argv = ARGS("cat", "file"), .dir = dir}, "here\n",
                        error);
}

static gboolean check_environment(Trial *trial, GError **error) {
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    forge_command command = {
        .argv = SCRIPT("printf '<%s>' \"$CHECK_A\" \"${CHECK_B-unset}\" \"${CHECK_C-unset}\" "
                       "\"$CHECK_D\" \"${HOME-unset}\""),
        .env = ARGS(("CHECK_A=x=\n" AWKWARD_TEXT), "CHECK_B=", "CHECK_C=1", "CHECK_C", "CHECK_D=1",
                    "CHECK_D", "CHECK_D=2", "HOME")};
    return stage &&
           stage_expect(stage, command, "<x=\n" AWKWARD_TEXT "><><unset><2><unset>", error) &&
           (stage_shell(stage, "unset\n", error, "echo ${CHECK_D-unset}") ||
            fail_within(error, "in the next command, "));
}

static gboolean check_path(Trial *trial, GError **error) {
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    if (!stage)
        return FALSE;
    g_autofree char *path = g_strdup_printf("PATH=%s/bin", stage->dir);
    return stage_shell(stage, "", error,
                       "mkdir bin; printf '#!/bin/sh\\necho mine' >bin/ls; chmod +x bin/ls") &&
           stage_expect(stage, (forge_command){.argv = ARGS("ls"), .env = ARGS(path)}, "mine\n",
                        error);
}

static gboolean check_input(Trial *trial, GError **error) {
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    g_autofree char *large = g_strnfill(LARGE_BYTES, 'x');
    const char *const inputs[] = {"\n~.\n" AWKWARD_TEXT, large, "", NULL};
    for (size_t i = 0; stage && i < G_N_ELEMENTS(inputs); i++)
        if (!stage_expect(stage, (forge_command){.argv = ARGS("cat"), .input = inputs[i]},
                          inputs[i] ? inputs[i] : "", error))
            return FALSE;
    return stage &&
           stage_expect(stage, (forge_command){.argv = ARGS("true"), .input = large}, "", error);
}

static int stop_now(void) {
    return TRUE;
}

static gboolean check_stop(Trial *trial, GError **error) {
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    if (!stage || !stage_shell(stage, "", error, "sleep 0.6") ||
        !expect(stage->polls >= 3, error, "should_stop() was asked %u times in 0.6 s",
                stage->polls))
        return FALSE;
    /* One child leaves the session and its parent, and one ignores SIGTERM. */
    forge_command command = {.argv = SCRIPT("(setsid sh -c \"echo >a; $0\" &); "
                                            "sh -c \"trap '' TERM; echo >b; $0\" & " AWAIT("a")
                                                AWAIT("b") "echo ready; eval \"$0\"",
                                            BEAT("beat"))};
    stage->on_output = stop_now;
    return expect_ending(stage, command, FORGE_STOPPED, 0, error) &&
           expect_life(stage, "beat", FALSE, 1, "a process of the stopped command lives on", error);
}

/* It keeps the command's pipes open, and writes to one once the file `speak` exists. */
static gboolean start_server(Stage *stage, GError **error) {
    static const char server[] = "(until [ -e speak ] || [ ! -e keep ]; do sleep 0.05; done; "
                                 "echo late) & " BEAT("server");
    return stage_shell(stage, "", error, "setsid sh -c \"$1\" & " AWAIT("server"), server);
}

static gboolean check_background(Trial *trial, GError **error) {
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    if (!stage || !start_server(stage, error) ||
        !stage_shell(stage, NULL, error, ": >speak; sleep 0.2") ||
        !expect(!stage->out->len, error, "a background process's output came as FORGE_STDOUT") ||
        !expect_life(stage, "server", TRUE, ALIVE_TRIES,
                     "a background process ended with its command", error))
        return FALSE;
    stage->on_output = stop_now;
    if (!expect_ending(stage, (forge_command){.argv = SCRIPT("echo ready; sleep 120")},
                       FORGE_STOPPED, 0, error) ||
        !expect_life(stage, "server", TRUE, ALIVE_TRIES,
                     "stopping a later command ended a background process", error))
        return FALSE;
    place_settle(stage->place);
    return expect_life(stage, "server", FALSE, 1, "a background process outlived settle()", error);
}

static gboolean check_workers(Trial *trial, GError **error) {
    g_autoptr(Stage) first = stage_open(trial, 0, error);
    if (!first || !start_server(first, error))
        return FALSE;
    g_autoptr(Stage) second = stage_open(trial, 1, error);
    if (!second || !stage_shell(second, "keep\n", error, "ls"))
        return FALSE;
    g_clear_pointer(&second, stage_close);
    return expect_life(first, "server", TRUE, ALIVE_TRIES,
                       "closing one place ended a process of another", error);
}

static int die_now(void) {
    return raise(SIGKILL);
}

static char *die_in_command(void *user, GError **error) {
    const Trial *trial = user;
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    if (!stage)
        return NULL;
    stage->on_output = die_now;
    forge_command command = {.argv = SCRIPT("echo >beat; echo ready; " BEAT("beat"))};
    return stage_run(stage, command, error) ? g_strdup("the command ended early") : NULL;
}

static gboolean check_orphans(Trial *trial, GError **error) {
    Isolated job = {.work = die_in_command,
                    .user = trial,
                    .path = trial->plugin->path,
                    .seconds = trial->seconds};
    g_autoptr(GError) cause = NULL;
    g_autofree char *survived = isolate_run(trial->host, &job, &cause);
    if (job.signal != SIGKILL)
        return fail(error, ERROR_FAILED, "%s", survived ? survived : cause->message);
    g_autoptr(Stage) stage = stage_open(trial, 0, error);
    return stage && expect_life(stage, "beat", FALSE, ALIVE_TRIES, "the command lives on", error);
}

const Check runner_command_checks[] = {
    {"open", "It opens, names its machine and runs a command", check_open, TRUE},
    {"exit-codes", "Every exit status is the command's own, 1 and 255 too", check_exit_codes,
     FALSE},
    {"signals", "Death by a signal is told apart from an exit", check_signals, FALSE},
    {"not-started", "An unusable program or folder is FORGE_NOT_STARTED", check_not_started, FALSE},
    {"streams", "Output and errors arrive apart, whole and unchanged", check_streams, FALSE},
    {"arguments", "Awkward arguments and folders arrive unchanged", check_arguments, FALSE},
    {"environment", "Variables are set and unset in order, for one command", check_environment,
     FALSE},
    {"path", "The program is looked up in the command's own PATH", check_path, FALSE},
    {"input", "Standard input is the given text, or empty", check_input, FALSE},
    {"stop", "should_stop() ends the whole tree, setsid children too", check_stop, FALSE},
    {"background", "A background process lives until settle()", check_background, FALSE},
    {"workers", "Two open places share no files or processes", check_workers, FALSE},
    {"orphans", "A command ends when forge is killed", check_orphans, FALSE},
    {0},
};
