/* Needs no lock: a file appears whole, is removed only once the store has it, and may be delivered
 * twice, since appends are idempotent. */
#include "store/outbox.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "host/options.h"
#include "store/rows.h"

#include <unistd.h>

#define FOLDER "outbox"
#define EXTENSION ".json"

static void add_part(GString *parts, const char *name, const char *value) {
    g_autofree char *masked = mask_text(value);
    g_autoptr(GString) bare = g_string_new(masked);
    /* The same URL with its password moved to another place. */
    g_string_replace(bare, ":***@", "@", 0);
    g_string_replace(bare, "password=***&", "", 0);
    g_string_replace(bare, "&password=***", "", 0);
    g_string_replace(bare, "?password=***", "", 0);
    g_string_append_printf(parts, "%s %zu %s\n", name, bare->len, bare->str);
}

/* A default counts as unset, so that a plugin can gain options. */
static void add_option(GString *parts, const StoreLink *link, const forge_option *option) {
    if (g_str_equal(option->name, "timeout") || g_str_has_suffix(option->name, "password"))
        return;
    g_autoptr(GPtrArray) values = option_list(link->plugin->options, link->options, option->name);
    if (values->len != 1 || g_strcmp0(values->pdata[0], option->fallback) != 0)
        EACH (char, value, values)
            add_part(parts, option->name, value);
}

char *outbox_address(const StoreLink *link) {
    const Plugin *plugin = link->plugin;
    g_autoptr(GString) parts = g_string_new(NULL);
    for (const forge_option *option = plugin->options; option->name; option++)
        add_option(parts, link, option);
    const char *names = option_text(plugin->options, link->options, "address_env");
    g_auto(GStrv) variables = g_strsplit(names ? names : "", " ", -1);
    for (char **name = variables; *name; name++) {
        const char *value = g_getenv(*name);
        if (value && *value)
            add_part(parts, *name, value);
    }
    g_autofree char *digest = text_digest(parts->str, NULL);
    return g_strconcat(plugin->entry.name, "-", digest, NULL);
}

static char *file_of(const Host *host, const char *address, const forge_record *row) {
    return g_strdup_printf("%s/" FOLDER "/%s/%s/%s" EXTENSION, host->home, address, row->repo,
                           row->id);
}

char *outbox_keep(const Host *host, const char *address, const forge_record *row, GError **error) {
    g_autoptr(cJSON) letter = cJSON_CreateObject();
    json_set_text(letter, "id", row->id);
    json_set_text(letter, "repo", row->repo);
    json_set_text(letter, "kind", row->kind);
    json_set_text(letter, "type", row->type);
    json_set_text(letter, "commit", row->commit);
    cJSON_AddNumberToObject(letter, "time", (double)row->time);
    json_set_text(letter, "document", row->document);
    g_autofree char *path = file_of(host, address, row);
    return json_save_state(path, letter, WRITE_DURABLE, error) ? g_steal_pointer(&path) : NULL;
}

/* A file that has gone was delivered by another command. */
static gboolean read_letter(const char *path, GPtrArray *rows, GError **error) {
    g_autoptr(cJSON) letter = json_load_state(path, error);
    if (!letter)
        return FALSE;
    forge_record row = {.id = json_text(letter, "id", NULL),
                        .repo = json_text(letter, "repo", NULL),
                        .kind = json_text(letter, "kind", NULL),
                        .type = json_text(letter, "type", NULL),
                        .commit = json_text(letter, "commit", NULL),
                        .time = (gint64)json_number(letter, "time", 0),
                        .document = json_text(letter, "document", NULL)};
    if (!row.id || !row.repo || !row.kind || !row.type || !row.commit || !row.document ||
        !text_is_file_name(row.id) || !text_is_file_name(row.repo))
        return !file_exists(path) || fail(error, ERROR_BROKEN, "%s is damaged", path);
    g_ptr_array_add(rows, row_copy(&row));
    return TRUE;
}

/* Without the temporary files of other commands. */
static GPtrArray *list_letters(const char *folder) {
    g_autoptr(GPtrArray) names = file_list(folder);
    GPtrArray *paths = strings_new();
    EACH (char, name, names)
        if (g_str_has_suffix(name, EXTENSION))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    return paths;
}

static int newest_first(gconstpointer left, gconstpointer right) {
    const forge_record *a = *(forge_record *const *)left, *b = *(forge_record *const *)right;
    return (a->time < b->time) - (a->time > b->time);
}

guint outbox_read(Host *host, const char *address, GPtrArray *rows) {
    g_autofree char *root = g_build_filename(host->home, FOLDER, address, NULL);
    g_autoptr(GPtrArray) repos = file_list(root);
    guint unread = 0;
    EACH (char, repo, repos) {
        g_autofree char *folder = g_build_filename(root, repo, NULL);
        g_autoptr(GPtrArray) paths = list_letters(folder);
        EACH (char, path, paths) {
            g_autoptr(GError) cause = NULL;
            if (read_letter(path, rows, &cause))
                continue;
            host_say(host, SAY_WARNING, "a kept record is passed over: %s", cause->message);
            unread++;
        }
    }
    g_ptr_array_sort(rows, newest_first);
    return unread;
}

void outbox_remove(const Host *host, const char *address, const forge_record *row) {
    g_autofree char *path = file_of(host, address, row);
    unlink(path);
}

void outbox_mention_others(Host *host, const char *address, const char *repo) {
    g_autofree char *root = g_build_filename(host->home, FOLDER, NULL);
    g_autoptr(GPtrArray) addresses = file_list(root);
    EACH (char, other, addresses) {
        g_autofree char *theirs = g_build_filename(root, other, repo, NULL);
        g_autoptr(GPtrArray) paths = list_letters(theirs);
        if (!paths->len || g_str_equal(other, address))
            continue;
        g_autofree char *ours = g_build_filename(root, address, repo, NULL);
        g_autofree char *from = text_shell_quote(theirs), *to = text_shell_quote(ours);
        file_make_folder(ours, NULL);
        host_say(host, SAY_WARNING,
                 "the outbox holds %u record%s of %s for another store, or for other settings of "
                 "this one. To deliver here instead:\n  mv %s/*" EXTENSION " %s/",
                 paths->len, paths->len == 1 ? "" : "s", repo, from, to);
    }
}
