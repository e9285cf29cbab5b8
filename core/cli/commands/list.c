#include "base/list.h"
#include "base/text.h"
#include "config/catalog.h"
#include "frame/session.h"
#include "frame/table.h"

static void add_config(Table *table, cJSON *entry, const Config *config) {
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    EACH (Task, task, config->tasks)
        g_ptr_array_add(tasks, task->name);
    json_set_text(entry, "name", config->name);
    json_set_text(entry, "description", config->description);
    json_set_text(entry, "repo_path", config->repo_path);
    json_set(entry, "tasks", json_from_strings(tasks));
    g_autofree char *list = text_list(tasks, 5);
    table_add(table, "%s", config->name);
    table_add(table, "%s", config->repo_path);
    table_add(table, "%s", list);
    table_add(table, "%s", config->description);
}

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(GPtrArray) files = catalog_files(cli->host, cli_flag(cli, FLAG_CONFIG_DIR), error);
    if (!files)
        return FALSE;
    cJSON *repos = cJSON_AddArrayToObject(cli->document, "repos");
    g_autoptr(Table) table = table_new("Name|Repository|Tasks|Description");
    EACH (char, file, files) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(Config) config = config_load(cli->host, file, &cause);
        g_autofree char *stem = catalog_stem(file);
        cJSON *entry = json_append_object(repos);
        json_set_text(entry, "name", stem);
        json_set_text(entry, "file", file);
        if (config) {
            add_config(table, entry, config);
        } else {
            json_set_text(entry, "error", cause->message);
            screen_say(cli->screen, SAY_WARNING, "%s", cause->message);
        }
    }
    table_print(table, cli->screen);
    g_autoptr(GPtrArray) folders = catalog_folders(cli->host, cli_flag(cli, FLAG_CONFIG_DIR));
    g_autofree char *places = g_strjoinv(" or ", (char **)strings_view(folders));
    if (!files->len)
        screen_say(cli->screen, SAY_INFO,
                   "No config is in %s. In a repository, forge init writes one.", places);
    return TRUE;
}

const Command command_list = {
    .name = "list",
    .operands = "",
    .summary = "List the configured repositories",
    .examples = "list\n--config-dir ~/team/configs list",
    .run = run,
};
