#include "workspace/in_place.h"

#include "base/error.h"
#include "base/text.h"
#include "workspace/journal.h"
#include "workspace/salvage.h"
#include "workspace/shelf.h"
#include "workspace/stash.h"
#include "workspace/stashable.h"
#include "workspace/submodules.h"

#include <errno.h>
#include <fcntl.h>

enum { RESERVE_BYTES = 16 << 20 };

gboolean in_place_reserve(Git git, Fd *reserve, GError **error) {
    /* A file without a name leaves nothing behind after kill -9. */
    *reserve = open(git.dir, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if ((*reserve >= 0 && TEMP_FAILURE_RETRY(fallocate(*reserve, 0, 0, RESERVE_BYTES)) == 0) ||
        (errno != ENOSPC && errno != EDQUOT))
        return TRUE;
    return fail_errno(error, "cannot work in place without %d MB free in %s for the restore",
                      RESERVE_BYTES >> 20, git.dir);
}

static gboolean begin(const Journal *journal, GError **error) {
    Git git = journal->git;
    gboolean changed = FALSE;
    if (!stashable_check(git, &changed, error) || !journal_begin_route(journal, git, error))
        return FALSE;
    g_autofree char *id = text_random_id();
    g_autofree char *message = g_strconcat("forge ", id, NULL);
    cJSON_AddObjectToObject(journal->entries, "moves");
    json_set_text(journal->entries, "stash", changed ? message : "");
    if (!journal_save(journal, error))
        return FALSE;
    if (changed)
        host_say(journal->host, SAY_INFO, "Stashing your changes");
    return !changed || stash_push(git, message, error);
}

/* Moves the checkout or a submodule. The journal names the commit only once none of its files is
 * there untracked, so that whatever is found under those names later is git's. */
static gboolean advance(Git git, const char *commit, void *user, GError **error) {
    const Journal *journal = user;
    if ((!journal_route(journal, git.dir) && !journal_begin_route(journal, git, error)) ||
        !shelf_put(git, commit, error) ||
        !salvage_outputs(journal->host, git, journal->state_dir, commit, error))
        return FALSE;
    cJSON *route = journal_route(journal, git.dir);
    json_set_text(route, "from", json_text(route, "to", ""));
    json_set_text(route, "to", commit);
    return journal_save(journal, error) && git_check_out(git, "", commit, error) &&
           shelf_take(journal->host, git, FALSE, error);
}

static gboolean leave_commit(const Journal *journal, GError **error) {
    Head head = {0};
    if (!journal_find_head(journal, journal->git, &head, error))
        return FALSE;
    if (!head.as_left)
        return fail(error, ERROR_BROKEN, "HEAD was moved in %s while forge was working there",
                    journal->git.dir);
    return salvage_changes(journal->host, journal->git, journal->state_dir, error);
}

gboolean in_place_move(Host *host, Git git, const char *state_dir, const char *commit,
                       GError **error) {
    g_auto(Journal) journal = journal_open(host, git, state_dir, error);
    return journal.entries &&
           (journal_route(&journal, git.dir) ? leave_commit(&journal, error)
                                             : begin(&journal, error)) &&
           advance(git, commit, &journal, error) && submodules_visit(git, advance, &journal, error);
}
