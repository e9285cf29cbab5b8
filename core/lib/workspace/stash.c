#include "workspace/stash.h"

#include "base/list.h"

#include <string.h>

#define STASH_REF "refs/stash"

void stash_clear(Stash *stash) {
    g_free(stash->commit);
    g_free(stash->name);
}

gboolean stash_push(Git git, const char *message, GError **error) {
    return git_do(git,
                  ARGS("-c", "user.name=forge", "-c", "user.email=forge@localhost", "stash", "push",
                       "--quiet", "--message", message),
                  error);
}

/* Each is "<commit> <name> <message>", the newest first. */
static GPtrArray *list_entries(Git git, GError **error) {
    return git_fields(git, ARGS("stash", "list", "-z", "--format=%H %gd %gs"), error);
}

gboolean stash_find(Git git, const char *message, Stash *stash, GError **error) {
    g_autoptr(GPtrArray) entries = *message ? list_entries(git, error) : strings_new();
    if (!entries)
        return FALSE;
    EACH (char, entry, entries)
        if (g_str_has_suffix(entry, message)) {
            g_auto(GStrv) fields = g_strsplit(entry, " ", 3);
            *stash = (Stash){g_strdup(fields[0]), g_strdup(fields[1])};
            break;
        }
    return TRUE;
}

/* On a full disk `git stash pop` can drop an entry whose files it could not write. */
gboolean stash_pop(Git git, const Stash *stash, GError **error) {
    return git_do(git, ARGS("stash", "apply", "--quiet", "--index", stash->commit), error) &&
           git_do(git, ARGS("stash", "drop", "--quiet", stash->name), error);
}

gboolean stash_mend(Git git, const char *message, GError **error) {
    if (!*message)
        return TRUE;
    g_autofree char *top =
        git_line(git, ARGS("for-each-ref", "--format=%(objectname) %(subject)", STASH_REF), error);
    g_autoptr(GPtrArray) entries = top ? list_entries(git, error) : NULL;
    if (!entries)
        return FALSE;
    const char *newest = entries->len ? entries->pdata[0] : "";
    if (g_str_has_suffix(top, message) == g_str_has_suffix(newest, message))
        return TRUE;
    return git_do(git,
                  entries->len ? ARGS("reflog", "expire", "--updateref", "--expire=never",
                                      "--expire-unreachable=never", STASH_REF)
                               : ARGS("update-ref", "-d", STASH_REF),
                  error);
}
