#include "host/plugin.h"

#include "base/error.h"
#include "base/file.h"
#include "base/list.h"
#include "base/text.h"

#include <dlfcn.h>
#include <string.h>

static const char *const kind_names[] = {"runner", "extractor", "store", "bisect"};
static _Thread_local const char *running;

const char *plugin_kind_name(PluginKind kind) {
    return kind_names[kind];
}

PluginKind plugin_kind_named(const char *name) {
    PluginKind kind = 0;
    while (kind < KIND_COUNT && !g_str_equal(name, kind_names[kind]))
        kind++;
    return kind;
}

const char *plugin_running(void) {
    return running;
}

const char *plugin_set_running(const char *path) {
    const char *before = running;
    running = path;
    return before;
}

void plugin_copy_struct(void *to, size_t size, const void *from) {
    memset(to, 0, size);
    memcpy(to, from, MIN(size, *(const size_t *)from));
}

static GPtrArray *search_path(const Host *host) {
    GPtrArray *folders = strings_new();
    const char *variable = g_getenv("FORGE_PLUGIN_PATH");
    g_auto(GStrv) given = g_strsplit(variable ? variable : "", ":", -1);
    /* An empty entry would mean the current directory, which is never searched unasked. */
    for (char **folder = given; *folder; folder++)
        if (**folder)
            g_ptr_array_add(folders, g_canonicalize_filename(*folder, NULL));
    g_ptr_array_add(folders, g_build_filename(host->home, "plugins", NULL));
    g_ptr_array_add(folders, g_build_filename(host->lib_dir, "plugins", NULL));
    return folders;
}

GPtrArray *plugin_files(const Host *host) {
    GPtrArray *paths = strings_new();
    g_autoptr(GPtrArray) seen = strings_new();
    g_autoptr(GPtrArray) folders = search_path(host);
    EACH (char, folder, folders) {
        g_autoptr(GPtrArray) names = file_list(folder);
        EACH (char, name, names)
            if (g_str_has_suffix(name, ".so") && !strings_contain(seen, name)) {
                g_ptr_array_add(seen, g_strdup(name));
                g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
            }
    }
    return paths;
}

/* Copies the table of the plugin's kind, and says whether it has the calls that are required. */
static gboolean copy_calls(Plugin *plugin) {
    const forge_plugin *entry = &plugin->entry;
    if (entry->runner) {
        forge_runner *calls = &plugin->runner;
        plugin->kind = KIND_RUNNER;
        plugin_copy_struct(calls, sizeof *calls, entry->runner);
        return calls->machine && calls->stat && calls->remove && calls->run && calls->settle;
    }
    if (entry->extractor) {
        plugin->kind = KIND_EXTRACTOR;
        plugin_copy_struct(&plugin->extractor, sizeof plugin->extractor, entry->extractor);
        return plugin->extractor.extract != NULL;
    }
    if (entry->store) {
        forge_store *calls = &plugin->store;
        plugin->kind = KIND_STORE;
        plugin_copy_struct(calls, sizeof *calls, entry->store);
        return calls->append && calls->query && calls->next && calls->finish;
    }
    forge_strategy *calls = &plugin->strategy;
    plugin->kind = KIND_BISECT;
    plugin_copy_struct(calls, sizeof *calls, entry->strategy);
    return calls->start && calls->observe && calls->next;
}

static gboolean copy_options(Plugin *plugin, GError **error) {
    GArray *options = g_array_new(TRUE, TRUE, sizeof(forge_option));
    size_t stride = plugin->entry.option_size;
    const char *odd = NULL;
    for (const char *row = (const char *)plugin->entry.options; row; row += stride) {
        forge_option option = {0};
        memcpy(&option, row, MIN(stride, sizeof option));
        if (!option.name)
            break;
        int last = plugin->kind == KIND_EXTRACTOR ? FORGE_OPTION_INPUT_FILES : FORGE_OPTION_REGEX;
        if (option.type < FORGE_OPTION_TEXT || (int)option.type > last)
            odd = option.name;
        g_array_append_val(options, option);
    }
    g_array_set_size(options, options->len + 1);
    plugin->options = (forge_option *)(void *)g_array_free(options, FALSE);
    return !odd || fail(error, ERROR_BROKEN, "option '%s' has no valid type", odd);
}

static gboolean read_entry(Plugin *plugin, GError **error) {
    /* Never closed: a library that a plugin links may have left threads or exit handlers. */
    void *handle = dlopen(plugin->path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        const char *cause = dlerror();
        if (g_str_has_prefix(cause, plugin->path))
            cause += strlen(plugin->path) + strlen(": ");
        return fail(error, ERROR_BROKEN, "cannot be loaded as a plugin: %s", cause);
    }
    const forge_plugin *entry = dlsym(handle, "forge_plugin_entry");
    if (!entry)
        return fail(error, ERROR_BROKEN, "not a forge plugin: it exports no forge_plugin_entry");
    if (entry->abi_major != FORGE_ABI_MAJOR || entry->abi_minor > FORGE_ABI_MINOR)
        return fail(error, ERROR_BROKEN,
                    "built for plugin ABI %u.%u, but this forge has ABI %d.%d; rebuild it against "
                    "this forge's SDK",
                    entry->abi_major, entry->abi_minor, FORGE_ABI_MAJOR, FORGE_ABI_MINOR);
    plugin_copy_struct(&plugin->entry, sizeof plugin->entry, entry);
    entry = &plugin->entry;
    if (!entry->name || !entry->version || !entry->summary || !entry->option_size)
        return fail(error, ERROR_BROKEN, "it lacks FORGE_PLUGIN_HEAD, a name, version or summary");
    if (!!entry->runner + !!entry->extractor + !!entry->store + !!entry->strategy != 1)
        return fail(error, ERROR_BROKEN,
                    "it must set exactly one of runner, extractor, store and strategy");
    if (!copy_calls(plugin))
        return fail(error, ERROR_BROKEN, "its %s table lacks its size or a required call",
                    kind_names[plugin->kind]);
    g_autofree char *name = g_strdup_printf("/%s-%s.so", kind_names[plugin->kind], entry->name);
    if (!g_str_has_suffix(plugin->path, name))
        return fail(error, ERROR_BROKEN, "it holds the %s plugin '%s', so it must be named %s",
                    kind_names[plugin->kind], entry->name, name + 1);
    return copy_options(plugin, error);
}

const Plugin *plugin_load(Host *host, const char *path, GError **error) {
    Plugin *plugin = g_hash_table_lookup(host->plugins, path);
    if (plugin)
        return plugin;
    plugin = g_new0(Plugin, 1);
    plugin->path = g_canonicalize_filename(path, NULL);
    const char *before = plugin_set_running(plugin->path);
    gboolean loaded = read_entry(plugin, error);
    plugin_set_running(before);
    if (!loaded) {
        g_prefix_error(error, "%s: ", path);
        plugin_free(plugin);
        return NULL;
    }
    g_hash_table_replace(host->plugins, plugin->path, plugin);
    return plugin;
}

GPtrArray *plugin_names(const Host *host, PluginKind kind) {
    GPtrArray *names = strings_new();
    g_autoptr(GPtrArray) paths = plugin_files(host);
    EACH (char, path, paths) {
        *strrchr(path, '.') = '\0';
        char *name = strrchr(path, '/') + 1;
        const char *its_kind = strsep(&name, "-");
        if (name && (kind == KIND_COUNT || kind == plugin_kind_named(its_kind)))
            g_ptr_array_add(names, g_strdup(name));
    }
    return names;
}

static void explain_unknown(const Host *host, PluginKind kind, const char *name, GError **error) {
    const char *word = kind_names[kind];
    g_autoptr(GPtrArray) names = plugin_names(host, kind);
    g_autofree char *offer = text_offer(name, "installed", names);
    error_set(
        error, ERROR_USAGE,
        "unknown %s plugin '%s'%s; no %s-%s.so is in FORGE_PLUGIN_PATH, $FORGE_HOME/plugins or "
        "%s/plugins",
        word, name, offer, word, name, host->lib_dir);
}

const Plugin *plugin_find(Host *host, PluginKind kind, const char *name, GError **error) {
    g_autoptr(GPtrArray) folders = search_path(host);
    EACH (char, folder, folders) {
        g_autofree char *path = g_strdup_printf("%s/%s-%s.so", folder, kind_names[kind], name);
        if (text_is_file_name(name) && file_exists(path))
            return plugin_load(host, path, error);
    }
    explain_unknown(host, kind, name, error);
    return NULL;
}

void plugin_free(Plugin *plugin) {
    g_free(plugin->path);
    g_free(plugin->options);
    g_free(plugin);
}
