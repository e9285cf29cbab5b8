/* The kernel, the programs that forge starts, and the daemon. */
#include "doctor.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/utsname.h>

#define OLDEST_GIT "2.32"

static gboolean kernel_has(Doctor *doctor, gboolean works, const char *feature, const char *use) {
    if (!works) {
        doctor_find(doctor, HEALTH_BROKEN, "%s does not work (%s); forge needs it %s", feature,
                    g_strerror(errno), use);
        doctor_fix(doctor, "In a container, mount /proc and allow the call in its seccomp profile");
    }
    return works;
}

void check_kernel(Doctor *doctor) {
    doctor->check = "kernel";
    g_auto(Fd) memory = memfd_create("doctor", MFD_CLOEXEC);
    gboolean fit = kernel_has(doctor, memory >= 0, "memfd_create", "to pass input to commands");
    g_autofree char *path = fd_path(memory >= 0 ? memory : STDIN_FILENO);
    fit &= kernel_has(doctor, access(path, F_OK) == 0, "/proc", "to find processes and files");
    sigset_t none;
    sigemptyset(&none);
    g_auto(Fd) signals = signalfd(-1, &none, SFD_CLOEXEC);
    fit &= kernel_has(doctor, signals >= 0, "signalfd", "to watch commands");
    fit &= kernel_has(doctor, prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "PR_SET_CHILD_SUBREAPER",
                      "to end all that a step has started");
    struct utsname system;
    if (fit && uname(&system) == 0)
        doctor_find(doctor, HEALTH_OK, "%s %s on %s has /proc, subreapers, signalfd and memfd",
                    system.sysname, system.release, system.machine);
}

typedef struct {
    Output output; /* First, for output_collect(). */
    const Host *host;
    double deadline;
} Waiting;

static int should_stop(void *user) {
    const Waiting *waiting = user;
    return waiting->host->stop_signal || host_clock() > waiting->deadline;
}

/* The first line that the program prints. If it fails, that is a finding. */
static char *ask_program(Doctor *doctor, const char *const *argv) {
    g_autoptr(Processes) processes = processes_new(doctor->cli->host);
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    Waiting waiting = {{out, err}, doctor->cli->host, host_clock() + doctor->seconds};
    forge_command command = {
        .argv = argv, .user = &waiting, .output = output_collect, .should_stop = should_stop};
    forge_exit result = {0};
    if (processes_run(processes, &command, RUN_STOPPABLE, &result, &error) &&
        result.how == FORGE_EXITED && !result.code)
        return g_strndup(out->str, strcspn(out->str, "\n"));
    doctor_find(doctor, HEALTH_BROKEN, "cannot run %s: %s", *argv,
                error                             ? error->message
                : result.how == FORGE_NOT_STARTED ? g_strerror(result.code)
                : result.how == FORGE_STOPPED     ? "it does not answer"
                : err->len                        ? err->str
                                                  : "it fails");
    doctor_fix(doctor, "Install %s with apt or dnf, or correct PATH", *argv);
    return NULL;
}

void check_git(Doctor *doctor) {
    doctor->check = "git";
    g_autofree char *line = ask_program(doctor, ARGS("git", "--version"));
    if (!line)
        return;
    if (strverscmp(line + strcspn(line, G_CSET_DIGITS), OLDEST_GIT) >= 0) {
        doctor_find(doctor, HEALTH_OK, "%s", line);
        return;
    }
    doctor_find(doctor, HEALTH_BROKEN, "%s is too old", line);
    doctor_fix(doctor, "Put git " OLDEST_GIT " or later first in PATH");
}

void check_bash(Doctor *doctor) {
    doctor->check = "bash";
    g_autofree char *version =
        ask_program(doctor, ARGS("bash", "--norc", "-c", "echo \"$BASH_VERSION\""));
    if (version)
        doctor_find(doctor, HEALTH_OK, "bash version %s", version);
}

void check_daemon(Doctor *doctor) {
    doctor->check = "daemon";
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) status = doctor_ask(doctor, "daemon status", NULL, &error);
    const cJSON *counts = json_get(status, "counts");
    double queued = json_number(counts, "queued", 0),
           interrupted = json_number(counts, "interrupted", 0);
    if (!status) {
        doctor_find_error(doctor, error);
    } else if (json_is_true(status, "running")) {
        doctor_find(doctor, HEALTH_OK, "running as pid %.0f; tasks: %.0f running, %.0f queued",
                    json_number(status, "pid", 0), json_number(counts, "running", 0), queued);
    } else if (queued + interrupted > 0) {
        doctor_find(doctor, HEALTH_WARNING,
                    "not running, and tasks wait for it: %.0f queued, %.0f interrupted", queued,
                    interrupted);
        doctor_fix(doctor, "Run forge daemon start, or end them with forge task cancel");
    } else {
        doctor_find(doctor, HEALTH_OK, "not running; --daemon starts it when needed");
    }
}
