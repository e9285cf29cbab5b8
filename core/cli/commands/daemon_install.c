#include "base/error.h"
#include "base/text.h"
#include "frame/cli.h"
#include "host/process.h"

#include <pwd.h>
#include <unistd.h>

typedef struct {
    gboolean own; /* A unit of the user's own systemd. */
    const struct passwd *user;
    gboolean through_sudo;
    char *name, *path;
} Unit;

static void unit_clear(Unit *unit) {
    g_free(unit->name);
    g_free(unit->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unit, unit_clear)

static gboolean find_unit(const Cli *cli, Unit *unit, GError **error) {
    const char *invoker = geteuid() == 0 ? g_getenv("SUDO_USER") : NULL;
    unit->own = cli_flag(cli, FLAG_USER) != NULL;
    unit->through_sudo = invoker != NULL;
    unit->user = invoker ? getpwnam(invoker) : getpwuid(geteuid());
    if (!unit->user)
        return fail(error, ERROR_BROKEN, "cannot find the user that invoked this command");
    if (unit->own && invoker)
        return fail(error, ERROR_USAGE, "--user installs a unit of your own: run it without sudo");
    if (!unit->own && !cli_flag(cli, FLAG_PRINT) && geteuid() != 0)
        return fail(error, ERROR_USAGE,
                    "a system unit needs sudo; --user installs one of your own");
    unit->name = unit->own ? g_strdup("forge.service")
                           : g_strdup_printf("forge-%u.service", unit->user->pw_uid);
    unit->path =
        unit->own ? g_build_filename(g_get_user_config_dir(), "systemd", "user", unit->name, NULL)
                  : g_build_filename("/etc/systemd/system", unit->name, NULL);
    return TRUE;
}

/* systemd reads C escapes inside quotes, and its own specifiers after a %. */
static char *quote(const char *prefix, const char *text) {
    g_autofree char *escaped = g_strescape(text, NULL);
    GString *quoted = g_string_new(NULL);
    g_string_printf(quoted, "\"%s%s\"", prefix, escaped);
    g_string_replace(quoted, "%", "%%", 0);
    return g_string_free(quoted, FALSE);
}

static char *unit_text(const Cli *cli, const Unit *unit) {
    g_autofree char *home = unit->through_sudo && !g_getenv("FORGE_HOME")
                                ? g_build_filename(unit->user->pw_dir, ".forge", NULL)
                                : g_strdup(cli->host->home);
    g_autofree char *program = cli_program();
    g_autofree char *start = quote("", program);
    g_autofree char *variable = quote("FORGE_HOME=", home);
    g_autofree char *user =
        unit->own ? g_strdup("") : g_strdup_printf("User=%s\n", unit->user->pw_name);
    g_autofree char *jobs =
        cli_flag(cli, FLAG_JOBS)
            ? g_strdup_printf(" --jobs %.0f", flag_number(&cli->arguments, FLAG_JOBS, 0))
            : g_strdup("");
    /* With "mixed" the daemon alone gets SIGTERM, and stops its tasks in order. */
    return g_strdup_printf(
        "[Unit]\nDescription=forge background tasks\n\n"
        "[Service]\n%sEnvironment=%s\nExecStart=%s daemon start --foreground%s\n"
        "KillMode=mixed\nRestart=on-failure\nRestartSec=10\n\n[Install]\nWantedBy=%s\n",
        user, variable, start, jobs, unit->own ? "default.target" : "multi-user.target");
}

static gboolean systemctl(const Cli *cli, const Unit *unit, const char *verb, GError **error) {
    gboolean names_unit = !g_str_equal(verb, "daemon-reload");
    const char *const argv[] = {"systemctl", unit->own ? "--user" : "--system",
                                verb,        names_unit ? "--now" : NULL,
                                unit->name,  NULL};
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(Processes) processes = processes_new(cli->host);
    forge_exit result = {0};
    if (!processes_run(processes,
                       &(forge_command){.argv = argv,
                                        .user = &(Output){output, output},
                                        .output = output_collect},
                       RUN_TO_THE_END, &result, error))
        return FALSE;
    return (result.how == FORGE_EXITED && !result.code) ||
           fail(error, ERROR_BROKEN, "systemctl %s failed for %s: %s", verb, unit->path,
                result.how == FORGE_NOT_STARTED ? g_strerror(result.code)
                                                : g_strchomp(output->str));
}

static gboolean install(Cli *cli, GError **error) {
    g_auto(Unit) unit = {0};
    if (!find_unit(cli, &unit, error))
        return FALSE;
    g_autofree char *text = unit_text(cli, &unit);
    json_set_text(cli->document, "path", unit.path);
    json_set_text(cli->document, "unit", text);
    if (cli_flag(cli, FLAG_PRINT)) {
        screen_say(cli->screen, SAY_INFO, "%s", g_strchomp(text));
        return TRUE;
    }
    if (!file_make_parent(unit.path, error) ||
        !g_file_set_contents_full(unit.path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644,
                                  error) ||
        !systemctl(cli, &unit, "daemon-reload", error) || !systemctl(cli, &unit, "enable", error))
        return FALSE;
    screen_say(cli->screen, SAY_GOOD, "Installed and started %s, as %s", unit.path,
               unit.user->pw_name);
    return TRUE;
}

static gboolean uninstall(Cli *cli, GError **error) {
    g_auto(Unit) unit = {0};
    if (!find_unit(cli, &unit, error))
        return FALSE;
    if (!file_exists(unit.path))
        return fail(error, ERROR_USAGE, "%s is not installed", unit.path);
    if (!systemctl(cli, &unit, "disable", error) || !file_remove_tree(unit.path, error) ||
        !systemctl(cli, &unit, "daemon-reload", error))
        return FALSE;
    json_set_text(cli->document, "path", unit.path);
    screen_say(cli->screen, SAY_GOOD, "Stopped and removed %s", unit.path);
    return TRUE;
}

const Command command_daemon_install = {
    .name = "daemon install",
    .operands = "",
    .summary = "Install a systemd unit that runs the daemon as you",
    .examples = "daemon install --user\ndaemon install --print --jobs 2",
    .flags = FLAGS(FLAG_USER, FLAG_PRINT, FLAG_JOBS),
    .run = install,
};

const Command command_daemon_uninstall = {
    .name = "daemon uninstall",
    .operands = "",
    .summary = "Stop and remove that unit",
    .examples = "daemon uninstall --user",
    .flags = FLAGS(FLAG_USER),
    .run = uninstall,
};
