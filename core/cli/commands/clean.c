#include "base/list.h"
#include "frame/session.h"

/* The state folder of the named repository, or those of all. */
static GPtrArray *find_folders(const Cli *cli, GError **error) {
    g_autoptr(GPtrArray) folders = strings_new();
    if (cli_operand(cli, 0)) {
        g_autoptr(Config) config = session_load(cli, cli_operand(cli, 0), error);
        if (!config)
            return NULL;
        Workspace *workspace = workspace_new(cli->host, config->repo_path, TREE_PRIVATE);
        g_ptr_array_add(folders, g_strdup(workspace->state_dir));
        workspace_free(workspace);
        return g_steal_pointer(&folders);
    }
    g_autofree char *work = g_build_filename(cli->host->home, "work", NULL);
    g_autoptr(GPtrArray) names = file_list(work);
    EACH (char, name, names)
        g_ptr_array_add(folders, g_build_filename(work, name, NULL));
    return g_steal_pointer(&folders);
}

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(GPtrArray) folders = find_folders(cli, error);
    if (!folders)
        return FALSE;
    g_autoptr(GPtrArray) removed = strings_new();
    EACH (char, folder, folders)
        workspace_clean(cli->host, folder, removed, *error ? NULL : error);
    EACH (char, path, removed)
        screen_say(cli->screen, SAY_INFO, "Removed %s", path);
    if (!removed->len && !*error)
        screen_say(cli->screen, SAY_INFO, "There is no private worktree to remove");
    json_set(cli->document, "removed", json_from_strings(removed));
    return !*error;
}

const Command command_clean = {
    .name = "clean",
    .operands = "[REPO]",
    .summary = "Remove the private worktrees of a repository, or of all; results and logs stay",
    .examples = "clean my_repo\nclean",
    .run = run,
};
