#include "doctor/doctor.h"

#include "base/error.h"
#include "base/list.h"
#include "config/catalog.h"

enum { DEFAULT_SECONDS = 20 };

static gboolean check_repository(Doctor *doctor, const char *file, GError **error) {
    Host *host = doctor->cli->host;
    if (!check_config(doctor, file))
        return TRUE;
    g_autoptr(Config) config = config_load(host, file, error);
    if (!config)
        return FALSE;
    json_set_text(doctor->cli->document, "repo", config->name);
    g_autoptr(GHashTable) given = string_map_new();
    g_autoptr(Engine) engine = engine_new(host, config, TREE_USER, given);
    check_store(doctor, config);
    check_runners(doctor, engine);
    check_devices(doctor, config);
    /* Last, so that no child process above inherits git's supervisor. */
    check_checkout(doctor, engine);
    return TRUE;
}

static gboolean conclude(const Doctor *doctor, GError **error) {
    const guint *counts = doctor->counts;
    guint failed = counts[HEALTH_INVALID] + counts[HEALTH_BROKEN];
    if (failed)
        return fail(error, counts[HEALTH_BROKEN] ? ERROR_BROKEN : ERROR_USAGE, "%u check%s failed",
                    failed, failed == 1 ? "" : "s");
    json_set(doctor->cli->document, "success", cJSON_CreateTrue());
    screen_say(doctor->cli->screen, SAY_GOOD, "\n%s%s",
               counts[HEALTH_WARNING] ? "No check failed, but see the warnings" : "All is well",
               cli_operand(doctor->cli, 0)
                   ? ""
                   : "; forge doctor REPO also tries a config's store, runners and checkout");
    return TRUE;
}

static gboolean run(Cli *cli, GError **error) {
    const char *repo = cli_operand(cli, 0);
    g_autofree char *file =
        repo ? catalog_find(cli->host, cli_flag(cli, FLAG_CONFIG_DIR), repo, error) : NULL;
    if (repo && !file)
        return FALSE;
    Doctor doctor = {.cli = cli,
                     .seconds = flag_number(&cli->arguments, FLAG_TIMEOUT, DEFAULT_SECONDS),
                     .checks = cJSON_AddArrayToObject(cli->document, "checks")};
    static void (*const checks[])(Doctor *) = {check_kernel,  check_git,   check_bash,  check_home,
                                               check_plugins, check_hints, check_daemon};
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++)
        checks[i](&doctor);
    if (!file)
        check_configs(&doctor);
    return (!file || check_repository(&doctor, file, error)) && host_proceed(cli->host, error) &&
           conclude(&doctor, error);
}

const Command command_doctor = {
    .name = "doctor",
    .operands = "[REPO]",
    .summary = "Check what forge needs, and say how to fix what is wrong",
    .examples = "doctor\ndoctor my_repo\ndoctor my_repo --timeout 120 --json",
    .flags = FLAGS(FLAG_TIMEOUT),
    .run = run,
};
