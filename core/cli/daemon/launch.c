#include "launch.h"

#include "base/list.h"
#include "frame/cli.h"
#include "queue.h"

#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Arguments and variables need not be UTF-8, as JSON must. */
static cJSON *pack(const char *const *strings) {
    cJSON *list = cJSON_CreateArray();
    for (; *strings; strings++) {
        g_autofree char *escaped = g_strescape(*strings, NULL);
        cJSON_AddItemToArray(list, cJSON_CreateString(escaped));
    }
    return list;
}

static GPtrArray *unpack(const cJSON *list) {
    GPtrArray *strings = strings_new();
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, list)
        g_ptr_array_add(strings, g_strcompress(cJSON_IsString(item) ? item->valuestring : ""));
    return strings;
}

cJSON *launch_describe(const Host *host, char **argv) {
    g_autofree char *program = cli_program();
    g_autofree char *folder = g_get_current_dir();
    g_auto(GStrv) env =
        g_environ_setenv(g_get_environ(), "FORGE_CORRELATION_ID", host->correlation_id, TRUE);
    env = g_environ_setenv(env, "FORGE_HOME", host->home, TRUE);
    mode_t mask = umask(0);
    umask(mask);
    cJSON *launch = cJSON_CreateObject();
    json_set(launch, "place", pack((const char *[]){folder, program, NULL}));
    json_set(launch, "arguments", pack((const char *const *)argv + 1));
    json_set(launch, "environment", pack((const char *const *)env));
    cJSON_AddNumberToObject(launch, "umask", mask);
    return launch;
}

typedef struct {
    pid_t daemon;
    mode_t mask;
} Setup;

static void set_up_child(gpointer data) {
    const Setup *setup = data;
    sigset_t none;
    sigemptyset(&none);
    (void)signal(SIGTERM, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setpgid(0, 0);
    umask(setup->mask);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != setup->daemon)
        _exit(1);
}

static Fd open_log(const Host *host, const char *id, GError **error) {
    g_autofree char *path = queue_log_path(host, id);
    return file_create(path, O_WRONLY | O_APPEND, error);
}

gboolean launch_start(const Host *host, const cJSON *task, GPid *pid, GError **error) {
    const cJSON *launch = json_get(task, "launch");
    const char *id = json_text(task, "id", "");
    g_autoptr(GPtrArray) place = unpack(json_get(launch, "place"));
    g_autoptr(GPtrArray) argv = unpack(json_get(launch, "arguments"));
    g_autoptr(GPtrArray) env = unpack(json_get(launch, "environment"));
    g_ptr_array_set_size(place, 2);
    g_ptr_array_insert(argv, 0, g_strdup(place->pdata[1] ? place->pdata[1] : ""));
    g_ptr_array_add(env, g_strconcat(TASK_VARIABLE "=", id, NULL));
    g_auto(Fd) log = open_log(host, id, error);
    Setup setup = {getpid(), (mode_t)json_number(launch, "umask", 077)};
    return log >= 0 && g_spawn_async_with_fds(place->pdata[0], (char **)strings_view(argv),
                                              (char **)strings_view(env), G_SPAWN_DO_NOT_REAP_CHILD,
                                              set_up_child, &setup, pid, -1, log, log, error);
}

void launch_note(const Host *host, const char *id, const char *line) {
    g_auto(Fd) log = open_log(host, id, NULL);
    g_autofree char *text = g_strconcat("forge daemon: ", line, "\n", NULL);
    fd_write(log, text, strlen(text));
}
