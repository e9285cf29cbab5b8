/* `task list`, `show`, `wait`, `cancel` and `resume`: the daemon's tasks. */
#include "base/error.h"
#include "daemon/link.h"
#include "daemon/queue.h"
#include "frame/cli.h"

#include <fcntl.h>
#include <unistd.h>

enum { DEFAULT_TAIL = 100, CHUNK_BYTES = 64 * 1024, LOOKS_FOR_EACH_CHECK = 50 };
static const double LOOK_SECONDS = 0.01;

static gboolean daemon_runs(const Cli *cli) {
    return link_ask(cli->host, REQUEST_STATUS).pid != 0;
}

/* Makes the task's present description the command's document. */
static gboolean describe(Cli *cli, GError **error) {
    cJSON *task = queue_describe(cli->host, cli_operand(cli, 0), daemon_runs(cli), error);
    if (!task)
        return FALSE;
    g_autofree char *log = queue_log_path(cli->host, cli_operand(cli, 0));
    json_set_text(task, "log", log);
    cli_set_document(cli, task);
    return TRUE;
}

static void add_row(GString *rows, const cJSON *task) {
    g_string_append_printf(rows, "%s%-17s  %-11s  %.19s  %s", rows->len ? "\n" : "",
                           json_text(task, "id", ""), json_text(task, "state", ""),
                           json_text(task, "submitted", ""), json_text(task, "command", ""));
}

static void print_task(const Cli *cli) {
    g_autoptr(GString) row = g_string_new(NULL);
    add_row(row, cli->document);
    if (queue_state_is_over(cli->document))
        g_string_append_printf(row, " (exit %.0f)", json_number(cli->document, "exit_code", 0));
    screen_say(cli->screen, SAY_HEADING, "%s", row->str);
}

static gboolean list(Cli *cli, G_GNUC_UNUSED GError **error) {
    gboolean over = cli_flag(cli, FLAG_ALL) || cli_flag(cli, FLAG_COMPLETED);
    gboolean active = !over || cli_flag(cli, FLAG_ALL) || cli_flag(cli, FLAG_RUNNING);
    cJSON *tasks = queue_list(cli->host, active, over, daemon_runs(cli));
    json_set(cli->document, "tasks", tasks);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (const cJSON *task = tasks->child; task && !cli_flag(cli, FLAG_JSON); task = task->next)
        add_row(rows, task);
    if (rows->len || !tasks->child)
        screen_say(cli->screen, SAY_INFO, "%s",
                   rows->len ? rows->str
                   : over    ? "No tasks"
                             : "No task is queued or running; --all lists past ones");
    return TRUE;
}

/* Where the last `lines` lines start. */
static off_t find_tail(Fd log, guint lines) {
    char chunk[CHUNK_BYTES];
    off_t size = lseek(log, 0, SEEK_END);
    for (off_t end = size, start; lines && end > 0; end = start) {
        start = MAX(end - CHUNK_BYTES, 0);
        for (ssize_t i = pread(log, chunk, (size_t)(end - start), start); i > 0; i--)
            if (chunk[i - 1] == '\n' && start + i < size && !--lines)
                return start + i;
    }
    return lines ? 0 : size;
}

typedef struct {
    Fd fd;
    off_t shown;
} Follower;

static void show_news(const Cli *cli, Follower *follower) {
    if (follower->fd < 0) {
        follower->fd = open(json_text(cli->document, "log", ""), O_RDONLY | O_CLOEXEC);
        follower->shown = follower->shown < 0 && follower->fd >= 0
                              ? find_tail(follower->fd, (guint)flag_number(&cli->arguments,
                                                                           FLAG_TAIL, DEFAULT_TAIL))
                              : 0;
    }
    char chunk[CHUNK_BYTES];
    for (ssize_t length; (length = pread(follower->fd, chunk, sizeof chunk, follower->shown)) > 0;
         follower->shown += length)
        (void)fwrite(chunk, 1, (size_t)length, cli->screen->out);
    (void)fflush(cli->screen->out);
}

/* Returns once the task is over. `follower` may be NULL. */
static gboolean await(Cli *cli, Follower *follower, GError **error) {
    const char *id = cli_operand(cli, 0);
    for (int stalled = 0; !queue_state_is_over(cli->document);) {
        for (int look = 0; look < LOOKS_FOR_EACH_CHECK && queue_has(cli->host, id, ".json");
             look++) {
            if (!host_pause(cli->host, LOOK_SECONDS, error))
                return FALSE;
            if (follower)
                show_news(cli, follower);
        }
        if (!describe(cli, error))
            return FALSE;
        /* Only a state that lasts counts: a daemon may be between its death and its restart. */
        gboolean runs = daemon_runs(cli);
        stalled = runs && !g_str_equal(json_text(cli->document, "state", ""), STATE_INTERRUPTED)
                      ? 0
                      : stalled + 1;
        if (stalled > 2 && !queue_state_is_over(cli->document))
            return fail(error, ERROR_BROKEN, "%s is %s, and waits for: forge %s%s", id,
                        json_text(cli->document, "state", ""),
                        runs ? "task resume " : "daemon start", runs ? id : "");
    }
    return TRUE;
}

static gboolean show(Cli *cli, GError **error) {
    if (!describe(cli, error))
        return FALSE;
    print_task(cli);
    Follower follower = {-1, -1};
    show_news(cli, &follower);
    gboolean follows = cli_flag(cli, FLAG_FOLLOW) && !queue_state_is_over(cli->document);
    if (follows && await(cli, &follower, error)) {
        show_news(cli, &follower);
        print_task(cli);
    }
    fd_clear(&follower.fd);
    return !*error;
}

static gboolean wait_for(Cli *cli, GError **error) {
    if (!describe(cli, error) || !await(cli, NULL, error))
        return FALSE;
    print_task(cli);
    cli->status = (int)json_number(cli->document, "exit_code", ERROR_BROKEN);
    return TRUE;
}

static gboolean cancel(Cli *cli, GError **error) {
    const char *id = cli_operand(cli, 0);
    if (!describe(cli, error))
        return FALSE;
    if (queue_state_is_over(cli->document))
        return fail(error, ERROR_USAGE, "%s is over already: %s", id,
                    json_text(cli->document, "state", ""));
    g_autofree char *mark = queue_task_path(cli->host, id, ".cancel");
    g_autofree char *lock_path = queue_task_path(cli->host, id, ".lock");
    if (!file_write(mark, "", 0, WRITE_DURABLE, error))
        return FALSE;
    link_ask(cli->host, REQUEST_WAKE);
    cli->screen->muted = TRUE;
    g_autoptr(Lock) lock = lock_take(cli->host, lock_path, LOCK_EXCLUSIVE, "task cancel", error);
    cli->screen->muted = FALSE;
    g_autoptr(cJSON) task = lock ? queue_load(cli->host, id, error) : NULL;
    if (*error ||
        !(queue_is_over(cli->host, id) || queue_finish_cancelled(cli->host, task, error)) ||
        !describe(cli, error))
        return FALSE;
    print_task(cli);
    return TRUE;
}

static gboolean resume(Cli *cli, GError **error) {
    const char *id = cli_operand(cli, 0);
    if (!describe(cli, error))
        return FALSE;
    const char *state = json_text(cli->document, "state", "");
    g_autoptr(cJSON) task =
        g_str_equal(state, STATE_INTERRUPTED) ? queue_load(cli->host, id, NULL) : NULL;
    if (!task)
        return fail(error, ERROR_USAGE, "%s is %s; only an interrupted task can be resumed", id,
                    state);
    json_set_text(task, "state", STATE_QUEUED);
    json_set(task, "starts", cJSON_CreateNumber(0));
    json_set(task, "resumed", cJSON_CreateTrue());
    DaemonStatus daemon;
    if (!queue_save(cli->host, task, error) || !link_ensure(cli->host, NULL, &daemon, error) ||
        !describe(cli, error))
        return FALSE;
    print_task(cli);
    return TRUE;
}

const Command command_task_list = {
    .name = "task list",
    .operands = "",
    .summary = "List background tasks",
    .examples = "task list\ntask list --all --json",
    .flags = FLAGS(FLAG_ALL, FLAG_RUNNING, FLAG_COMPLETED),
    .run = list,
};

const Command command_task_show = {
    .name = "task show",
    .operands = "ID",
    .summary = "Show a background task and its output",
    .examples = "task show task_5f2c81d09a3e --tail 20 --follow",
    .flags = FLAGS(FLAG_TAIL, FLAG_FOLLOW),
    .run = show,
};

const Command command_task_wait = {
    .name = "task wait",
    .operands = "ID",
    .summary = "Wait for its end, and exit with its status",
    .examples = "task wait task_5f2c81d09a3e",
    .run = wait_for,
};

const Command command_task_cancel = {
    .name = "task cancel",
    .operands = "ID",
    .summary = "End it, or take it out of the queue",
    .examples = "task cancel task_5f2c81d09a3e",
    .run = cancel,
};

const Command command_task_resume = {
    .name = "task resume",
    .operands = "ID",
    .summary = "Queue an interrupted task again",
    .examples = "task resume task_5f2c81d09a3e",
    .run = resume,
};
