#include "workspace/restore.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "workspace/debris.h"
#include "workspace/journal.h"
#include "workspace/salvage.h"
#include "workspace/shelf.h"
#include "workspace/stash.h"
#include "workspace/submodules.h"

/* The checkout as it is found. */
typedef struct {
    Head head;
    Stash stash;
    GPtrArray *folders; /* Those of journal_folders(). */
    GArray *debris;     /* Debris, for each of them. */
    gboolean foreign;   /* Something was changed that is not forge's doing. */
} Survey;

static void survey_clear(Survey *survey) {
    stash_clear(&survey->stash);
    g_clear_pointer(&survey->folders, g_ptr_array_unref);
    g_clear_pointer(&survey->debris, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

static const char *home_of(const Journal *journal) {
    return journal_text(journal, *journal_text(journal, "branch") ? "branch" : "origin");
}

static gboolean explain_steps(const Journal *journal, const char *cause, GError **error) {
    g_autofree char *dir = text_shell_quote(journal->git.dir);
    g_autofree char *home = text_shell_quote(home_of(journal));
    g_autofree char *path = text_shell_quote(journal->path);
    g_autoptr(GString) steps = g_string_new(NULL);
    g_string_printf(steps, "\n  cd %s\n  git checkout %s", dir, home);
    g_autoptr(GPtrArray) folders = journal_folders(journal);
    EACH (char, folder, folders)
        shelf_explain(git_in(journal->git, folder), steps);
    g_string_append(steps, "\n  git submodule update --recursive");
    g_auto(Stash) stash = {0};
    if (stash_find(journal->git, journal_text(journal, "stash"), &stash, NULL) && stash.name)
        g_string_append_printf(steps, "\n  git stash pop --index '%s'", stash.name);
    return fail(error, ERROR_BROKEN,
                "forge worked in place in %s and cannot restore it: %s\n"
                "Its next command tries again. To do it by hand, save what you want to keep, then "
                "run:%s\n  rm %s",
                journal->git.dir, cause, steps->str, path);
}

static gboolean survey_folder(const Journal *journal, Git git, Survey *survey, GError **error) {
    const cJSON *route = journal_route(journal, git.dir);
    g_autoptr(GPtrArray) commits = strings_new();
    for (const char *const *key = ARGS("origin", "from", "to"); *key; key++)
        if (json_text(route, *key, NULL) && !strings_contain(commits, json_text(route, *key, "")))
            g_ptr_array_add(commits, g_strdup(json_text(route, *key, "")));
    if (route == journal->entries && survey->stash.commit) {
        g_ptr_array_add(commits, g_strdup(survey->stash.commit));
        g_ptr_array_add(commits, g_strconcat(survey->stash.commit, "^2", NULL)); /* Its index. */
    }
    g_array_set_size(survey->debris, survey->debris->len + 1);
    Debris *debris = &g_array_index(survey->debris, Debris, survey->debris->len - 1);
    Head head = {0};
    if (!debris_find(git, commits, debris, error) || !journal_find_head(journal, git, &head, error))
        return FALSE;
    survey->foreign |= debris->foreign || !(head.at_home || head.as_left);
    survey->head = route == journal->entries ? head : survey->head;
    return TRUE;
}

static gboolean survey_checkout(const Journal *journal, Survey *survey, GError **error) {
    survey->folders = journal_folders(journal);
    survey->debris = g_array_new(FALSE, TRUE, sizeof(Debris));
    g_array_set_clear_func(survey->debris, (GDestroyNotify)debris_clear);
    if (!stash_find(journal->git, journal_text(journal, "stash"), &survey->stash, error))
        return FALSE;
    EACH (char, folder, survey->folders)
        if (!survey_folder(journal, git_in(journal->git, folder), survey, error))
            return FALSE;
    return TRUE;
}

/* The changes were never stashed or are back already, so what the tree holds is the user's. */
static gboolean holds_users_changes(const Journal *journal, const Survey *survey) {
    return survey->head.at_home && !survey->stash.commit && *journal_text(journal, "stash");
}

static gboolean return_to(const Journal *journal, Git git, const char *branch, const char *commit,
                          GError **error) {
    return shelf_put(git, commit, error) &&
           salvage_outputs(journal->host, git, journal->state_dir, commit, error) &&
           git_check_out(git, branch, commit, error) && shelf_take(journal->host, git, TRUE, error);
}

static gboolean return_submodule(Git git, const char *commit, void *user, GError **error) {
    const Journal *journal = user;
    Head head = {0};
    const cJSON *branches = json_get(journal->entries, "submodules");
    /* One that was never moved stays as it is. */
    if (json_get(journal->entries, "moves") && !journal_route(journal, git.dir))
        return shelf_take(journal->host, git, TRUE, error);
    return journal_find_head(journal, git, &head, error) &&
           (head.at_home
                ? shelf_take(journal->host, git, TRUE, error)
                : return_to(journal, git, json_text(branches, git.dir, ""), commit, error));
}

/* Those of the index, and then any that only another commit has: the user had left it there. */
static gboolean return_submodules(const Journal *journal, GError **error) {
    if (!submodules_visit(journal->git, return_submodule, (void *)journal, error))
        return FALSE;
    const cJSON *route = NULL;
    cJSON_ArrayForEach (route, json_get(journal->entries, "moves"))
        if (submodule_is_checked_out(route->string) &&
            !return_submodule(git_in(journal->git, route->string), json_text(route, "origin", ""),
                              (void *)journal, error))
            return FALSE;
    return TRUE;
}

static gboolean go_back(const Journal *journal, const Survey *survey, GError **error) {
    Git git = journal->git;
    if (!survey->head.at_home && !survey->head.as_left)
        return fail(error, ERROR_BROKEN,
                    "HEAD was moved meanwhile; if that was a commit, give it a branch");
    if (holds_users_changes(journal, survey))
        return TRUE;
    for (guint i = 0; i < survey->folders->len; i++) {
        const Debris *debris = &g_array_index(survey->debris, Debris, i);
        if (!debris->foreign &&
            !debris_remove(git_in(git, survey->folders->pdata[i]), debris, error))
            return FALSE;
    }
    /* Without "from" no checkout was tried, and a change in the tree is the user's. */
    gboolean tried = json_get(journal->entries, "from") != NULL;
    if (!tried || !survey->head.as_left) {
        if (!shelf_take(journal->host, git, TRUE, error))
            return FALSE;
    } else if ((survey->foreign &&
                !salvage_changes(journal->host, git, journal->state_dir, error)) ||
               !return_to(journal, git, journal_text(journal, "branch"),
                          journal_text(journal, "origin"), error)) {
        return FALSE;
    }
    return (!tried || return_submodules(journal, error)) &&
           (!survey->stash.commit || stash_pop(git, &survey->stash, error));
}

static gboolean finish(const Journal *journal, const Survey *survey, GError **error) {
    g_autoptr(GError) cause = NULL;
    if (!go_back(journal, survey, &cause))
        return explain_steps(journal, cause->message, error);
    host_say(journal->host, SAY_INFO, "Restored %s%s", home_of(journal),
             *journal_text(journal, "stash") ? " and your changes" : "");
    return file_remove_tree(journal->path, error);
}

gboolean restore_checkout(Host *host, Git git, const char *state_dir, GError **error) {
    g_auto(Journal) journal = journal_open(host, git, state_dir, error);
    if (!journal_route(&journal, git.dir))
        return journal.entries != NULL;
    g_auto(Survey) survey = {0};
    g_autoptr(GError) cause = NULL;
    return survey_checkout(&journal, &survey, &cause)
               ? finish(&journal, &survey, error)
               : explain_steps(&journal, cause->message, error);
}

static gboolean unlock(const Journal *journal, GError **error) {
    g_autoptr(GPtrArray) folders = journal_folders(journal);
    EACH (char, folder, folders)
        if (!debris_unlock(git_in(journal->git, folder),
                           json_text(journal_route(journal, folder), "branch", ""), error))
            return FALSE;
    return stash_mend(journal->git, journal_text(journal, "stash"), error);
}

gboolean restore_interrupted(Host *host, Git git, const char *state_dir, GError **error) {
    g_auto(Journal) journal = journal_open(host, git, state_dir, error);
    if (!journal.entries)
        return FALSE;
    if (!journal_route(&journal, git.dir))
        return fail(error, ERROR_BROKEN,
                    "%s is damaged; check your branch and `git stash list`, then remove it",
                    journal.path);
    g_auto(Survey) survey = {0};
    g_autoptr(GError) cause = NULL;
    if (!unlock(&journal, &cause) || !survey_checkout(&journal, &survey, &cause))
        return explain_steps(&journal, cause->message, error);
    /* The user has done the steps, or nothing had been moved yet. */
    if (holds_users_changes(&journal, &survey) ||
        (survey.foreign && !survey.stash.commit &&
         (survey.head.at_home || !json_get(journal.entries, "from"))))
        return shelf_take(host, git, TRUE, error) && file_remove_tree(journal.path, error);
    if (survey.foreign)
        return explain_steps(&journal, "it was interrupted, and the tree has changed since", error);
    host_say(host, SAY_INFO, "Finishing the restore that an interrupted forge left in %s", git.dir);
    return finish(&journal, &survey, error);
}
