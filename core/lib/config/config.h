/* One repository's config, checked and typed. */
#pragma once

#include "config/task.h"
#include "host/plugin.h"

typedef struct {
    char *name;
    GPtrArray *tasks; /* Task, borrowed. */
} Workflow;

typedef struct {
    PluginUse strategy;
    gboolean build_before_test;
    double regression;            /* Percent. */
    double threshold, build_cost; /* NaN if unset. */
    double confidence;
    guint max_tests; /* Zero if unset. */
    GPtrArray *paths;
} BisectConfig;

typedef struct {
    GPtrArray *required_suites, *allow_flake;
    guint max_retries, flake_window, flake_min_runs;
    double retry_delay, flake_rate;
} Policy;

typedef struct {
    char *dir;
    guint keep_days;
    double most_fixture_bytes;
} ArchiveConfig;

typedef struct {
    GPtrArray *ids; /* Empty if tests take no card. */
    const char *env;
    char *lock_dir;
} Devices;

typedef struct {
    cJSON *root;
    Problems *problems; /* Knows the file and its lines, for mistakes that are found later. */
    const char *file;
    const char *name, *description;
    char *repo_path; /* Absolute, with links as written. */
    const char *test_path;
    const cJSON *vars, *env;
    GPtrArray *tasks, *workflows;
    GHashTable *tasks_by_name;
    PluginUse store;
    BisectConfig bisect;
    gboolean in_place, isolated;
    GPtrArray *copy;
    GPtrArray *suites;
    GPtrArray *suite_tasks; /* Those that workflows name. */
    Policy policy;
    ArchiveConfig archive;
    Devices devices;
} Config;

/* Reports every mistake in the file at once. Plugins are loaded only if there are some. */
Config *config_load(Host *host, const char *file, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* Loads the plugin and adds its options' mistakes to config->problems. FALSE if it is broken. */
gboolean config_check_plugin(const Config *config, Host *host, PluginKind kind,
                             const PluginUse *use, GError **error);
/* Likewise for a task's plugins. `problems` is of the file that holds the task. */
gboolean config_check_task(const Config *config, Host *host, const Task *task, Problems *problems,
                           GError **error);
/* Checks every plugin and the repository's folder, and fails on any mistake. */
gboolean config_check_all(const Config *config, Host *host, GError **error);
/* Adds to config->problems if the repository's folder is not there. */
void config_check_repository(const Config *config);

/* With NULL `error`, each is a plain look-up. */
const Task *config_task(const Config *config, const char *name, GError **error);
/* `type` may be acc or perf, or NULL if there is only one test. */
const Task *config_test(const Config *config, const char *type, GError **error);
const Workflow *config_workflow(const Config *config, const char *name, GError **error);
