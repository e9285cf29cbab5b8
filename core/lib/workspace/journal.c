#include "workspace/journal.h"

#include "base/list.h"
#include "workspace/submodules.h"

#include <string.h>

#define BRANCH_PREFIX "refs/heads/"

static char *journal_path(const char *state_dir) {
    return g_build_filename(state_dir, "in-place.json", NULL);
}

Journal journal_open(Host *host, Git git, const char *state_dir, GError **error) {
    char *path = journal_path(state_dir);
    return (Journal){host, git, state_dir, path, json_load_state(path, error)};
}

void journal_clear(Journal *journal) {
    g_free(journal->path);
    cJSON_Delete(journal->entries);
}

gboolean journal_exists(const char *state_dir) {
    g_autofree char *path = journal_path(state_dir);
    return file_exists(path);
}

gboolean journal_save(const Journal *journal, GError **error) {
    return json_save_state(journal->path, journal->entries, WRITE_DURABLE, error);
}

const char *journal_text(const Journal *journal, const char *key) {
    return json_text(journal->entries, key, "");
}

cJSON *journal_route(const Journal *journal, const char *dir) {
    if (g_str_equal(dir, journal->git.dir))
        return json_get(journal->entries, "origin") ? journal->entries : NULL;
    return json_get(json_get(journal->entries, "moves"), dir);
}

GPtrArray *journal_folders(const Journal *journal) {
    GPtrArray *folders = strings_new();
    g_ptr_array_add(folders, g_strdup(journal->git.dir));
    const cJSON *route = NULL;
    cJSON_ArrayForEach (route, json_get(journal->entries, "moves"))
        if (submodule_is_checked_out(route->string))
            g_ptr_array_add(folders, g_strdup(route->string));
    return folders;
}

/* The commit of HEAD, and its branch, or "" if it is detached. */
static GStrv read_head(Git git, GError **error) {
    g_autofree char *lines =
        git_line(git, ARGS("rev-parse", "HEAD", "--symbolic-full-name", "HEAD"), error);
    if (!lines)
        return NULL;
    const char *name = strchr(lines, '\n');
    GStrv head = g_new0(char *, 3);
    head[0] = g_strndup(lines, strcspn(lines, "\n"));
    head[1] = g_strdup(
        name && g_str_has_prefix(name + 1, BRANCH_PREFIX) ? name + 1 + strlen(BRANCH_PREFIX) : "");
    return head;
}

gboolean journal_find_head(const Journal *journal, Git git, Head *head, GError **error) {
    g_auto(GStrv) now = read_head(git, error);
    if (!now)
        return FALSE;
    const cJSON *route = journal_route(journal, git.dir);
    const char *commit = now[0], *branch = now[1];
    head->at_home = g_str_equal(branch, json_text(route, "branch", "")) &&
                    (*branch || g_str_equal(commit, json_text(route, "origin", "")));
    head->as_left = !*branch && (g_str_equal(commit, json_text(route, "from", "")) ||
                                 g_str_equal(commit, json_text(route, "to", "")));
    return TRUE;
}

static cJSON *section(cJSON *object, const char *key) {
    return json_get(object, key) ? json_get(object, key) : cJSON_AddObjectToObject(object, key);
}

gboolean journal_begin_route(const Journal *journal, Git git, GError **error) {
    g_auto(GStrv) now = read_head(git, error);
    if (!now)
        return FALSE;
    gboolean inner = !g_str_equal(git.dir, journal->git.dir);
    cJSON *route = inner ? section(json_get(journal->entries, "moves"), git.dir) : journal->entries;
    json_set_text(route, "origin", now[0]);
    json_set_text(route, "to", now[0]);
    json_set_text(route, "branch", now[1]);
    if (inner)
        json_set_text(section(journal->entries, "submodules"), git.dir, now[1]);
    return TRUE;
}
