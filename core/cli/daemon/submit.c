#include "submit.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "launch.h"
#include "link.h"
#include "queue.h"

/* A silent dry run, so that a mistake is reported now and not in a log. */
static gboolean rehearse(Cli *cli, const Command *command, GError **error) {
    GPtrArray *dry_run = cli->arguments.values[FLAG_DRY_RUN] = g_ptr_array_new();
    g_ptr_array_add(dry_run, "");
    cli->submitting = cli->screen->muted = TRUE;
    gboolean sound = command->run(cli, error);
    cli->screen->muted = FALSE;
    return sound;
}

static char *command_line(char **argv) {
    g_autoptr(GString) line = g_string_new("forge");
    for (char **word = argv + 1; *word; word++) {
        g_autofree char *quoted = text_shell_quote(*word);
        if (!g_str_equal(*word, "--daemon"))
            g_string_append_printf(line, " %s", quoted);
    }
    return mask_text(line->str);
}

static cJSON *make_task(const Cli *cli, const char *id, char **argv) {
    g_autofree char *now = text_timestamp();
    g_autofree char *command = command_line(argv);
    cJSON *task = cJSON_CreateObject();
    json_set_text(task, "id", id);
    json_set_text(task, "state", STATE_QUEUED);
    json_set_text(task, "command", command);
    json_set_text(task, "checkout", cli->checkout);
    json_set_text(task, "correlation_id", cli->host->correlation_id);
    json_set_text(task, "submitted", now);
    cJSON_AddNumberToObject(task, "order", (double)g_get_real_time());
    return task;
}

gboolean submit(Cli *cli, const Command *command, char **argv, GError **error) {
    if (!rehearse(cli, command, error))
        return FALSE;
    g_autofree char *random = text_random_id();
    g_autofree char *id = g_strdup_printf("task_%.12s", random);
    cli_set_document(cli, make_task(cli, id, argv));
    g_autoptr(cJSON) task = cJSON_Duplicate(cli->document, TRUE);
    json_set(task, "launch", launch_describe(cli->host, argv));
    if (!queue_save(cli->host, task, error))
        return FALSE;
    DaemonStatus daemon;
    if (!link_ensure(cli->host, NULL, &daemon, error))
        return fail_within(error, "%s is queued, but ", id);
    screen_say(cli->screen, SAY_INFO, "Task submitted: %s (running in background)", id);
    return TRUE;
}
