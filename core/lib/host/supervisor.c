/* Runs after fork() without exec(), so it uses libc alone. */
#include "host/supervisor.h"

#include "host/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOCKET_FD = 3, GRACE_MS = 2000, POLL_MS = 10 };

typedef struct {
    int signals;
    pid_t command; /* Zero once it has ended. */
    int status;
    bool finish, has_children;
    PidList spared; /* What earlier commands left running. */
    int fds[SUPERVISOR_MOST_FDS];
    size_t fd_count;
} Supervisor;

typedef union {
    struct cmsghdr header;
    char room[CMSG_SPACE(SUPERVISOR_MOST_FDS * sizeof(int))];
} Control;

bool supervisor_send(int socket, const void *data, size_t length, const int *fds, size_t fd_count) {
    Control control = {.room = {0}};
    struct iovec rest = {(void *)data, length};
    struct msghdr message = {.msg_iov = &rest, .msg_iovlen = 1};
    if (fd_count) {
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), fds, fd_count * sizeof(int));
    }
    while (rest.iov_len) {
        ssize_t sent = TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL));
        if (sent < 0)
            return false;
        rest = (struct iovec){(char *)rest.iov_base + sent, rest.iov_len - (size_t)sent};
        message.msg_controllen = 0;
    }
    return true;
}

bool supervisor_receive(int socket, void *data, size_t length, int *fds, size_t *fd_count) {
    for (struct iovec rest = {data, length}; rest.iov_len;) {
        Control control;
        struct msghdr message = {.msg_iov = &rest,
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = sizeof control};
        ssize_t got = TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC));
        if (got <= 0)
            return false;
        if (fds && message.msg_controllen) {
            *fd_count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
            memcpy(fds, CMSG_DATA(&control.header), *fd_count * sizeof(int));
        }
        rest = (struct iovec){(char *)rest.iov_base + got, rest.iov_len - (size_t)got};
    }
    return true;
}

/* Collects the children that have ended. Returns whether a signal told the supervisor to quit. */
static bool reap(Supervisor *self) {
    struct signalfd_siginfo info[8];
    ssize_t length = read(self->signals, info, sizeof info);
    bool quit = false;
    for (ssize_t i = 0; i < length / (ssize_t)sizeof *info; i++)
        quit |= info[i].ssi_signo != SIGCHLD;
    int status = 0;
    pid_t pid = 0;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        if (pid == self->command) {
            self->command = 0;
            self->status = status;
        }
    self->has_children = pid == 0;
    return quit;
}

/* Returns how many processes took the signal. Those of another user cannot be ended. */
static size_t signal_tree(const Supervisor *self, int signal) {
    PidList tree = self->has_children ? tree_descendants(&self->spared) : (PidList){0};
    size_t reached = 0;
    for (size_t i = 0; i < tree.count; i++) {
        reached += kill(tree.pids[i], signal) == 0;
        if (signal == SIGTERM)
            kill(tree.pids[i], SIGCONT);
    }
    free(tree.pids);
    return reached;
}

static void end_tree(Supervisor *self) {
    int signal = SIGTERM;
    for (int waited = 0; signal_tree(self, signal);) {
        /* A child's end cuts the wait short. */
        waited += poll(&(struct pollfd){self->signals, POLLIN, 0}, 1, POLL_MS) > 0 ? 1 : POLL_MS;
        reap(self);
        signal = waited < GRACE_MS ? 0 : SIGKILL;
    }
}

static void end_everything(Supervisor *self) {
    self->spared.count = 0;
    end_tree(self);
}

/* Returns zero or an errno. */
static int spawn(Supervisor *self, const char *folder, char **arguments, char **variables) {
    if (chdir(*folder ? folder : "/") != 0)
        return errno;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < SUPERVISOR_STDIO; i++)
        posix_spawn_file_actions_adddup2(&actions, self->fds[i], i);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    environ = variables; /* The program is looked up in the command's own PATH. */
    int cause =
        posix_spawnp(&self->command, arguments[0], &actions, &attributes, arguments, variables);
    environ = NULL;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

static char *split(char *text, char **list, size_t count) {
    for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
        list[i] = text;
    return text;
}

static bool reply(const Supervisor *self, forge_ending how, int code) {
    return supervisor_send(SOCKET_FD, &(Reply){how, code, self->has_children}, sizeof(Reply), NULL,
                           0);
}

static bool start(Supervisor *self, const Request *request) {
    char *text = malloc(request->bytes);
    char **lists = calloc(request->argument_count + request->variable_count + 2, sizeof(char *));
    bool connected = text && lists && request->argument_count &&
                     supervisor_receive(SOCKET_FD, text, request->bytes, NULL, NULL);
    if (connected) {
        char **variables = lists + request->argument_count + 1;
        split(split(text + strlen(text) + 1, lists, request->argument_count), variables,
              request->variable_count);
        free(self->spared.pids);
        self->spared = self->has_children ? tree_descendants(&(PidList){0}) : (PidList){0};
        self->finish = request->finish;
        int cause = spawn(self, text, lists, variables);
        self->has_children |= !cause;
        if (cause) {
            self->command = 0;
            connected = reply(self, FORGE_NOT_STARTED, cause);
        }
    }
    for (size_t i = 0; i < SUPERVISOR_STDIO; i++)
        close(self->fds[i]);
    free(lists);
    free(text);
    return connected;
}

/* Returns false once forge is gone. */
static bool serve(Supervisor *self) {
    Request request;
    int fds[SUPERVISOR_MOST_FDS];
    size_t fd_count = 0;
    if (!supervisor_receive(SOCKET_FD, &request, sizeof request, fds, &fd_count))
        return false;
    if (request.kind == REQUEST_RUN) {
        for (size_t i = SUPERVISOR_STDIO; i < self->fd_count; i++)
            close(self->fds[i]);
        memcpy(self->fds, fds, fd_count * sizeof(int));
        self->fd_count = fd_count;
        return start(self, &request);
    }
    if (request.kind == REQUEST_STOP && !self->command)
        return true;
    if (request.kind == REQUEST_SETTLE)
        end_everything(self);
    else
        end_tree(self);
    self->command = 0;
    return reply(self, FORGE_STOPPED, 0);
}

/* Leaves forge's session, name and files, so that what kills forge does not reach here. Returns a
 * descriptor for signals. */
static int detach(int socket) {
    setsid();
    prctl(PR_SET_NAME, SUPERVISOR_NAME);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    dup3(socket, SOCKET_FD, O_CLOEXEC);
    int null = open("/dev/null", O_RDWR);
    for (int fd = 0; fd < SOCKET_FD; fd++)
        dup2(null, fd);
    closefrom(SOCKET_FD + 1);
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

void supervisor_main(int socket) {
    Supervisor self = {.signals = detach(socket)};
    for (bool serving = self.signals >= 0; serving;) {
        struct pollfd events[] = {{self.signals, POLLIN, 0}, {SOCKET_FD, POLLIN, 0}};
        if (poll(events, 2, -1) < 0)
            continue;
        if (events[0].revents) {
            bool running = self.command;
            serving = !reap(&self);
            if (serving && running && !self.command)
                serving = WIFEXITED(self.status)
                              ? reply(&self, FORGE_EXITED, WEXITSTATUS(self.status))
                              : reply(&self, FORGE_SIGNALED, WTERMSIG(self.status));
        } else {
            serving = serve(&self);
        }
    }
    if (self.command && self.finish)
        waitpid(self.command, NULL, 0);
    end_everything(&self);
    /* The time on a lock tells the next command until when the steps of a dead forge ran. */
    for (size_t i = SUPERVISOR_STDIO; i < self.fd_count; i++)
        futimens(self.fds[i], NULL);
    _exit(0);
}
