#include "workspace/sources.h"

#include "base/file.h"
#include "base/list.h"
#include "base/text.h"
#include "workspace/shifts.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMMIT_LINE "# branch.oid "

enum { LARGEST_HASHED = 4 << 20, MOST_HASHED = 1000 };

Sources *sources_new(const char *commit, const char *untracked) {
    Sources *sources = g_new(Sources, 1);
    *sources = (Sources){
        .commit = g_strdup(commit), .tracked = g_strdup(commit), .untracked = g_strdup(untracked)};
    return sources;
}

void sources_free(Sources *sources) {
    g_free(sources->commit);
    g_free(sources->tracked);
    g_free(sources->untracked);
    g_free(sources->content);
    g_clear_pointer(&sources->differing, g_ptr_array_unref);
    g_free(sources);
}

static gboolean digest_changes(Git git, Sources *sources, GError **error) {
    g_autoptr(GString) patch = git_output(
        git, ARGS("diff-index", "-p", "--full-index", "--submodule=diff", "HEAD", "--"), error);
    if (!patch)
        return FALSE;
    g_autofree char *sum =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, patch->str, (gssize)patch->len);
    text_replace(&sources->tracked, text_digest(sources->commit, sum, NULL));
    return TRUE;
}

/* The path is the last field of a line of git status: the 9th, or the 11th in a conflict. */
static const char *changed_path(const char *entry) {
    for (int spaces = *entry == 'u' ? 10 : 8; spaces && strchr(entry, ' '); spaces--)
        entry = strchr(entry, ' ') + 1;
    return entry;
}

/* Gives each path that differs from the index the id of what it holds. Where that would be slow or
 * has none, as for a changed submodule, it gets what is known to change with it. */
static gboolean overlay(const Sources *sources, Git git, GHashTable *ids, GError **error) {
    g_autoptr(GPtrArray) args = g_ptr_array_new();
    g_ptr_array_add(args, "hash-object");
    g_ptr_array_add(args, "--");
    EACH (char, name, sources->differing) {
        g_autofree char *path = g_build_filename(git.dir, name, NULL);
        struct stat status;
        if (lstat(path, &status) != 0)
            g_hash_table_remove(ids, name);
        else if (S_ISREG(status.st_mode) && status.st_size < LARGEST_HASHED &&
                 args->len < MOST_HASHED && access(path, R_OK) == 0)
            g_ptr_array_add(args, name);
        else
            g_hash_table_replace(ids, g_strdup(name),
                                 g_strconcat(sources->tracked, sources->untracked, NULL));
    }
    g_autofree char *text = args->len > 2 ? git_line(git, strings_view(args), error) : g_strdup("");
    g_auto(GStrv) lines = text ? g_strsplit(text, "\n", -1) : NULL;
    for (guint i = 0; lines && lines[i] && i + 2 < args->len; i++)
        string_map_set(ids, args->pdata[i + 2], lines[i]);
    return text != NULL;
}

const char *sources_content(Sources *sources, Git git, GError **error) {
    if (sources->content || !sources->differing)
        return sources->content ? sources->content : sources->tracked;
    g_autoptr(GPtrArray) entries = git_fields(git, ARGS("ls-files", "-z", "--stage"), error);
    if (!entries)
        return NULL;
    g_autoptr(GHashTable) ids = string_map_new();
    /* Each is "<mode> <id> <stage>\t<path>". */
    EACH (char, entry, entries) {
        const char *id = strchr(entry, ' ') + 1;
        g_hash_table_replace(ids, g_strdup(strchr(entry, '\t') + 1),
                             g_strndup(id, strcspn(id, " ")));
    }
    if (!overlay(sources, git, ids, error))
        return NULL;
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GPtrArray) names = string_map_keys(ids);
    EACH (char, name, names) {
        g_checksum_update(sum, (const guchar *)name, (gssize)strlen(name) + 1);
        g_checksum_update(sum, g_hash_table_lookup(ids, name), -1);
    }
    return sources->content = g_strdup(g_checksum_get_string(sum));
}

Sources *sources_read(Git git, const char *state_dir, GError **error) {
    g_autoptr(GPtrArray) entries = git_fields(
        git,
        ARGS("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
             state_dir ? "--untracked-files=all" : "--untracked-files=no",
             "--ignore-submodules=untracked"),
        error);
    if (!entries)
        return NULL;
    const char *commit = "";
    GPtrArray *differing = strings_new();
    g_autoptr(GPtrArray) untracked = g_ptr_array_new();
    EACH (char, entry, entries) {
        if (g_str_has_prefix(entry, COMMIT_LINE) && !strchr(entry, '('))
            commit = entry + strlen(COMMIT_LINE);
        else if (*entry == '?' && !g_str_has_suffix(entry, "/"))
            g_ptr_array_add(untracked, entry + 2);
        else if (*entry != '#' && *entry != '?')
            g_ptr_array_add(differing, g_strdup(changed_path(entry)));
    }
    gboolean dirty = differing->len > 0;
    if (state_dir) {
        g_ptr_array_unref(shifts_take_outputs(untracked, git.dir, state_dir));
        shifts_note_owned(state_dir, untracked);
    }
    g_ptr_array_extend(differing, untracked, strings_copy, NULL);
    Sources *sources = sources_new(commit, "");
    sources->dirty = dirty;
    sources->differing = differing;
    EACH (char, path, untracked) {
        g_autofree char *signature = file_signature(git.dir, path, TRUE);
        text_replace(&sources->untracked, text_digest(sources->untracked, path, signature, NULL));
    }
    if (dirty && *commit && !digest_changes(git, sources, error))
        g_clear_pointer(&sources, sources_free);
    return sources;
}
