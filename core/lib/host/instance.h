/* One configured use of a plugin: the host's side of forge_context. */
#pragma once

#include "base/problems.h"
#include "host/plugin.h"
#include "host/process.h"

typedef struct {
    forge_context context; /* First, so that a plugin's pointer leads back here. */
    Host *host;
    const Plugin *plugin;
    const cJSON *options; /* Borrowed. May be NULL. */
    GHashTable *lists;    /* Option name to the GPtrArray that the plugin sees. */
    Processes *processes;
    gboolean batching; /* A store may put off the wait for the disk until an append without it. */
    guint notes;       /* How many the plugin has made. */
    char *failure;
    const char *outer; /* What plugin_running() was before the current call. */
} Instance;

Instance *instance_new(Host *host, const Plugin *plugin, const cJSON *options);
/* Another context that uses the same supervisor, since a worker thread must not fork one. */
Instance *instance_new_like(const Instance *other);
void instance_free(Instance *instance);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Instance, instance_free)

/* Reports what is wrong with `options`, which may also hold the keys of `host_keys`. */
void instance_check(Host *host, const Plugin *plugin, const cJSON *options,
                    const forge_option *host_keys, Problems *problems, const char *path);
/* Sets what list() gives for an option of files. Takes `paths`. */
void instance_set_files(Instance *instance, const char *option, GPtrArray *paths);

/* Every call into a plugin stands between these two, so that a crash can be laid at its door. */
forge_context *instance_enter(Instance *instance);
/* Turns a failure into an error. FORGE_DONE is no failure. */
gboolean instance_leave(Instance *instance, forge_status status, GError **error);

/* INSTANCE_CALL(store, error, store.append, record) is TRUE if the plugin's call succeeded. */
#define INSTANCE_CALL(instance, error, call, ...)                                                 \
    instance_leave((instance), (instance)->plugin->call(instance_enter(instance), ##__VA_ARGS__), \
                   (error))

/* For services: the instance behind a context, and a GError handed back to the plugin. */
Instance *instance_of(forge_context *context);
forge_status instance_fail(forge_context *context, const GError *error);
