/* Finds and loads plugins. */
#pragma once

#include "host/host.h"

typedef enum { KIND_RUNNER, KIND_EXTRACTOR, KIND_STORE, KIND_BISECT, KIND_COUNT } PluginKind;

/* A loaded plugin. Its tables are copies of the current size, so newer fields read as zero. */
typedef struct {
    PluginKind kind;
    char *path;
    forge_plugin entry;
    forge_option *options; /* Never NULL; ends with a NULL name. */
    union {
        forge_runner runner;
        forge_extractor extractor;
        forge_store store;
        forge_strategy strategy;
    };
} Plugin;

const char *plugin_kind_name(PluginKind kind);
/* KIND_COUNT if the name is no kind. */
PluginKind plugin_kind_named(const char *name);

/* The host owns the plugin. An unknown name is ERROR_USAGE, a bad file ERROR_BROKEN. */
const Plugin *plugin_find(Host *host, PluginKind kind, const char *name, GError **error);
const Plugin *plugin_load(Host *host, const char *path, GError **error);
void plugin_free(Plugin *plugin);
/* The .so files on the search path, without those that an earlier one of the same name hides. */
GPtrArray *plugin_files(const Host *host);
/* The names of the plugins of a kind, or with KIND_COUNT of all, as those files give them. */
GPtrArray *plugin_names(const Host *host, PluginKind kind);

/* The file of the plugin whose code this thread is running, or NULL. Safe in a signal handler. */
const char *plugin_running(void);
/* Sets that file, and returns the one before. */
const char *plugin_set_running(const char *path);

/* Copies a struct that starts with its size into one of the current size, zeroing the rest. */
void plugin_copy_struct(void *to, size_t size, const void *from);
