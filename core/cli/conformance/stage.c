#include "stage.h"

gboolean stage_sync(Stage *stage, GError **error) {
    stage->place->synced = FALSE;
    return place_sync(stage->place, error);
}

static gboolean prepare(Stage *stage, const Trial *trial, size_t worker, GError **error) {
    stage->out = g_string_new(NULL);
    stage->err = g_string_new(NULL);
    stage->root = g_strdup_printf("%s/tree %zu", trial->folder, worker);
    stage->local = g_build_filename(stage->root, trial->name, NULL);

    /* A runner need not mirror an empty folder. */
    g_autofree char *file = g_build_filename(stage->local, "keep", NULL);
    if (!trial_write(file, "", 0, error) ||
        !(stage->place = place_open(instance_new(trial->host, trial->plugin, trial->options),
                                    trial->name, stage->root, worker, error)))
        return FALSE;
    g_autofree char *dir = place_map(stage->place, stage->local);
    /* The folder is removed in the end, so it must be none but the check's own. */
    g_autofree char *ending = g_strconcat("/", trial->name, NULL);
    if (!expect(dir && *dir == '/' && g_str_has_suffix(dir, ending), error,
                "map() turned %s into %s", stage->local, dir ? dir : "NULL") ||
        !stage_sync(stage, error))
        return FALSE;
    stage->dir = g_steal_pointer(&dir);
    return TRUE;
}

Stage *stage_open(const Trial *trial, size_t worker, GError **error) {
    Stage *stage = g_new0(Stage, 1);
    if (prepare(stage, trial, worker, error))
        return stage;
    stage_close(stage);
    return NULL;
}

void stage_close(Stage *stage) {
    if (stage->dir) {
        stage->on_output = NULL;
        place_settle(stage->place);
        stage_run(stage, (forge_command){.argv = ARGS("rm", "-rf", stage->dir), .dir = "/"}, NULL);
        place_settle(stage->place);
    }
    g_clear_pointer(&stage->place, place_free);
    g_string_free(stage->out, TRUE);
    g_string_free(stage->err, TRUE);
    g_free(stage->root);
    g_free(stage->local);
    g_free(stage->dir);
    g_free(stage);
}

static void take_event(void *user, forge_event event) {
    ((Stage *)user)->started += event == FORGE_STARTED;
}

static void take_output(void *user, forge_stream stream, const char *data, size_t length) {
    Stage *stage = user;
    stage->early_output |= !stage->started && stream != FORGE_BACKGROUND;
    output_collect(&(Output){stage->out, stage->err}, stream, data, length);
}

static int should_stop(void *user) {
    Stage *stage = user;
    stage->polls++;
    return stage->on_output && stage->out->len && stage->on_output();
}

gboolean stage_run(Stage *stage, forge_command command, GError **error) {
    static const char *const no_changes[] = {NULL};
    command.size = sizeof command;
    command.env = command.env ? command.env : no_changes;
    command.dir = command.dir ? command.dir : stage->dir;
    command.user = stage;
    command.event = take_event;
    command.output = take_output;
    command.should_stop = should_stop;

    stage->started = stage->polls = 0;
    stage->early_output = FALSE;
    g_string_truncate(stage->out, 0);
    g_string_truncate(stage->err, 0);
    return place_run(stage->place, &command, &stage->ending, error) &&
           expect(!stage->early_output, error, "output came before FORGE_STARTED") &&
           expect(stage->started || stage->ending.how == FORGE_NOT_STARTED, error,
                  "FORGE_STARTED was not sent");
}

static const char *ending_name(forge_ending how) {
    static const char *const names[] = {"no ending", "FORGE_EXITED", "FORGE_SIGNALED",
                                        "FORGE_STOPPED", "FORGE_NOT_STARTED"};
    return names[(size_t)how < G_N_ELEMENTS(names) ? how : 0];
}

gboolean stage_expect_ending(const Stage *stage, forge_ending how, int code, GError **error) {
    const forge_exit *found = &stage->ending;
    return expect(found->how == how && (how == FORGE_STOPPED || found->code == code), error,
                  "expected %s %d, found %s %d%s%.300s", ending_name(how), code,
                  ending_name(found->how), found->code, stage->err->len ? ": " : "",
                  stage->err->str);
}

gboolean stage_expect(Stage *stage, forge_command command, const char *output, GError **error) {
    return stage_run(stage, command, error) && stage_expect_ending(stage, FORGE_EXITED, 0, error) &&
           (!output || expect_text("the output", stage->out->str, output, error));
}
