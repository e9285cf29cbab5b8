#include "host/process.h"

#include "base/error.h"
#include "base/file.h"
#include "host/supervisor.h"
#include "host/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Slots of Processes.watched. Pipes that background processes still hold follow them. */
enum { WATCH_SOCKET, WATCH_STDOUT, WATCH_STDERR, WATCH_BACKGROUND };
enum { TICK_MS = 50, CHUNK_BYTES = 64 * 1024 };

/* Output that trails a command, as through `> >(tee log)`, counts for this long. */
static const double TRAILING_SECONDS = 0.2;

struct Processes {
    Host *host;
    pid_t supervisor;
    gboolean leftovers;
    gboolean heeds_signals;
    int earlier_signals;
    GArray *watched; /* struct pollfd */
};

static struct pollfd *slot(const Processes *processes, guint index) {
    return &g_array_index(processes->watched, struct pollfd, index);
}

static void watch(Processes *processes, Fd fd) {
    struct pollfd entry = {fd, POLLIN, 0};
    g_array_append_val(processes->watched, entry);
}

Processes *processes_new(Host *host) {
    Processes *processes = g_rc_box_new0(Processes);
    processes->host = host;
    processes->watched = g_array_new(FALSE, FALSE, sizeof(struct pollfd));
    while (processes->watched->len < WATCH_BACKGROUND)
        watch(processes, -1);
    return processes;
}

static void close_from(Processes *processes, guint first) {
    for (guint i = first; i < processes->watched->len; i++)
        fd_clear(&slot(processes, i)->fd);
    g_array_set_size(processes->watched, WATCH_BACKGROUND);
}

static void dismiss_supervisor(Processes *processes) {
    fd_clear(&slot(processes, WATCH_SOCKET)->fd);
    int status = 0;
    if (processes->supervisor)
        TEMP_FAILURE_RETRY(waitpid(processes->supervisor, &status, 0));
    if (WIFSIGNALED(status))
        tree_kill_orphans();
    processes->supervisor = 0;
    processes->leftovers = FALSE;
    close_from(processes, WATCH_STDOUT);
}

static void clear(gpointer data) {
    Processes *processes = data;
    dismiss_supervisor(processes);
    g_array_unref(processes->watched);
}

Processes *processes_share(Processes *processes) {
    return g_rc_box_acquire(processes);
}

void processes_free(Processes *processes) {
    g_rc_box_release_full(processes, clear);
}

gboolean processes_prepare(Processes *processes, GError **error) {
    if (processes->supervisor)
        return TRUE;
    Fd ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail_errno(error, "cannot create a socket");
    g_auto(Fd) theirs = ends[1];
    slot(processes, WATCH_SOCKET)->fd = ends[0];
    /* If the supervisor is killed, its processes come here. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t pid = fork();
    if (pid == 0)
        supervisor_main(theirs);
    processes->supervisor = MAX(pid, 0);
    return pid > 0 || fail_errno(error, "cannot start a process");
}

static void append_string(GString *text, const char *string) {
    g_string_append_len(text, string, (gssize)strlen(string) + 1);
}

static gboolean is_changed(const char *variable, const char *const *changes) {
    size_t length = strcspn(variable, "=");
    for (; changes && *changes; changes++)
        if (strncmp(*changes, variable, length) == 0 && strcspn(*changes, "=") == length)
            return TRUE;
    return FALSE;
}

/* Appends each variable that no later change overrides, and returns how many. */
static size_t append_environment(GString *text, const forge_command *command) {
    size_t count = 0;
    for (char **variable = environ; *variable; variable++)
        if (!is_changed(*variable, command->env) && !g_str_has_prefix(*variable, "PWD=")) {
            append_string(text, *variable);
            count++;
        }
    for (const char *const *change = command->env; change && *change; change++)
        if (strchr(*change, '=') && !is_changed(*change, change + 1)) {
            append_string(text, *change);
            count++;
        }
    g_string_append(text, "PWD=");
    append_string(text, command->dir ? command->dir : "/");
    return count + 1;
}

static Fd open_input(const char *input) {
    if (!input)
        return open("/dev/null", O_RDONLY | O_CLOEXEC);
    Fd fd = memfd_create("input", MFD_CLOEXEC);
    if (fd >= 0 && (!fd_write(fd, input, strlen(input)) || lseek(fd, 0, SEEK_SET) != 0))
        fd_clear(&fd);
    return fd;
}

/* Watches the reading end and returns the writing end. */
static Fd open_pipe(Processes *processes, guint index) {
    Fd ends[2] = {-1, -1};
    if (pipe2(ends, O_CLOEXEC) == 0)
        slot(processes, index)->fd = ends[0];
    return ends[1];
}

static gboolean send_command(Processes *processes, const forge_command *command, RunMode mode,
                             GError **error) {
    Request request = {.kind = REQUEST_RUN, .finish = mode == RUN_TO_THE_END};
    g_autoptr(GString) message = g_string_sized_new(8192);
    g_string_set_size(message, sizeof request);
    append_string(message, command->dir ? command->dir : "");
    for (; command->argv[request.argument_count]; request.argument_count++)
        append_string(message, command->argv[request.argument_count]);
    request.variable_count = append_environment(message, command);
    request.bytes = message->len - sizeof request;
    memcpy(message->str, &request, sizeof request);

    g_auto(Fd) in = open_input(command->input);
    g_auto(Fd) out = open_pipe(processes, WATCH_STDOUT);
    g_auto(Fd) err = open_pipe(processes, WATCH_STDERR);
    Fd fds[SUPERVISOR_MOST_FDS] = {in, out, err};
    size_t count = SUPERVISOR_STDIO;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&processes->host->locks_guard);
    const GArray *locks = processes->host->locks;
    for (guint i = 0; i < locks->len && count < SUPERVISOR_MOST_FDS; i++)
        fds[count++] = g_array_index(locks, Fd, i);
    return (in >= 0 && out >= 0 && err >= 0 &&
            supervisor_send(slot(processes, WATCH_SOCKET)->fd, message->str, message->len, fds,
                            count)) ||
           fail_errno(error, "cannot run %s", command->argv[0]);
}

/* Passes on one chunk of a pipe, or closes the pipe at its end. Returns the chunk's size. */
static size_t forward(Processes *processes, guint index, const forge_command *command) {
    char chunk[CHUNK_BYTES];
    struct pollfd *pipe = slot(processes, index);
    ssize_t length =
        pipe->revents == POLLHUP ? 0 : TEMP_FAILURE_RETRY(read(pipe->fd, chunk, sizeof chunk));
    if (length <= 0) {
        fd_clear(&pipe->fd);
        return 0;
    }
    forge_stream stream = index == WATCH_STDOUT   ? FORGE_STDOUT
                          : index == WATCH_STDERR ? FORGE_STDERR
                                                  : FORGE_BACKGROUND;
    if (command->output)
        command->output(command->user, stream, chunk, (size_t)length);
    return (size_t)length;
}

/* Waits for one tick at most. Returns whether the supervisor has something to say. */
static gboolean pump(Processes *processes, const forge_command *command) {
    if (poll(slot(processes, 0), processes->watched->len, TICK_MS) <= 0)
        return FALSE;
    for (guint i = WATCH_STDOUT; i < processes->watched->len; i++)
        if (slot(processes, i)->revents)
            forward(processes, i, command);
    return slot(processes, WATCH_SOCKET)->revents != 0;
}

static gboolean send_request(const Processes *processes, RequestKind kind) {
    return supervisor_send(slot(processes, WATCH_SOCKET)->fd, &(Request){.kind = kind},
                           sizeof(Request), NULL, 0);
}

void processes_heed_signals(Processes *processes, gboolean on) {
    processes->heeds_signals = on;
    processes->earlier_signals = processes->host->stop_count;
}

static gboolean is_interrupted(const Processes *processes, const forge_command *command) {
    return processes->heeds_signals && !command->should_stop &&
           processes->host->stop_count > processes->earlier_signals;
}

static gboolean await_reply(Processes *processes, const forge_command *command, Reply *reply) {
    for (gboolean stopping = FALSE; !pump(processes, command);)
        if (!stopping && (command->should_stop ? command->should_stop(command->user)
                                               : is_interrupted(processes, command)))
            stopping = send_request(processes, REQUEST_STOP);
    if (!supervisor_receive(slot(processes, WATCH_SOCKET)->fd, reply, sizeof *reply, NULL, NULL))
        return FALSE;
    processes->leftovers = reply->leftovers;
    return TRUE;
}

/* Reads the rest of the command's output. A pipe that stays open belongs to the background. */
static void drain(Processes *processes, const forge_command *command) {
    double end = host_clock() + TRAILING_SECONDS;
    while ((slot(processes, WATCH_STDOUT)->fd >= 0 || slot(processes, WATCH_STDERR)->fd >= 0) &&
           host_clock() < end)
        pump(processes, command);
    for (guint i = WATCH_STDOUT; i < WATCH_BACKGROUND; i++) {
        int waiting = 0;
        if (slot(processes, i)->fd < 0 || ioctl(slot(processes, i)->fd, FIONREAD, &waiting) != 0)
            continue;
        slot(processes, i)->revents = POLLIN;
        while (waiting > 0 && slot(processes, i)->fd >= 0)
            waiting -= (int)forward(processes, i, command);
        watch(processes, slot(processes, i)->fd);
        slot(processes, i)->fd = -1;
    }
}

gboolean processes_run(Processes *processes, const forge_command *command, RunMode mode,
                       forge_exit *result, GError **error) {
    if (is_interrupted(processes, command)) {
        result->how = FORGE_STOPPED;
        return TRUE;
    }
    if (!processes_prepare(processes, error) || !send_command(processes, command, mode, error)) {
        dismiss_supervisor(processes);
        return FALSE;
    }
    if (command->event)
        command->event(command->user, FORGE_STARTED);
    Reply reply;
    if (!await_reply(processes, command, &reply)) {
        dismiss_supervisor(processes);
        return fail(error, ERROR_BROKEN, "the process that supervised %s was killed",
                    command->argv[0]);
    }
    drain(processes, command);
    result->how = reply.how;
    result->code = reply.code;
    return TRUE;
}

void processes_settle(Processes *processes) {
    Reply reply;
    if (processes->leftovers && !(send_request(processes, REQUEST_SETTLE) &&
                                  await_reply(processes, &(forge_command){0}, &reply)))
        dismiss_supervisor(processes);
    close_from(processes, WATCH_BACKGROUND);
}

void output_collect(void *user, forge_stream stream, const char *data, size_t length) {
    const Output *output = user;
    if (stream != FORGE_BACKGROUND)
        g_string_append_len(stream == FORGE_STDOUT ? output->out : output->err, data,
                            (gssize)length);
}
