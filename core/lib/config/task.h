/* Tasks and their steps, as the config gives them. Strings are borrowed from its document. */
#pragma once

#include "base/problems.h"
#include "results/aggregate.h"

#include <forge/plugin.h>

/* In a workflow, this runs every suite, and "suite:NAME" one. */
#define SUITE_TASK "suite"

/* Where a config picks a plugin: a name, or an object with "type" and options. */
typedef struct {
    const char *name;
    const cJSON *options; /* NULL for a bare name. */
    const cJSON *node;    /* NULL for a default. */
    char *path;           /* Its key path. */
} PluginUse;

static inline gboolean plugin_use_equal(const PluginUse *a, const PluginUse *b) {
    return g_str_equal(a->name, b->name) &&
           (a->options == b->options || cJSON_Compare(a->options, b->options, TRUE));
}

typedef struct {
    const cJSON *node;
    char *path; /* Its key path. */
    char *name;
    const char *command;
    GPtrArray *args;
    const char *working_dir;
    const cJSON *env;
    int exit_code;  /* The one that means success. */
    double timeout; /* Zero for no limit. */
    GPtrArray *success_patterns, *failure_patterns, *unavailable_patterns;
    GPtrArray *artifacts, *skip_files;
    gboolean ignore_failure, commit_independent;
    const cJSON *capture;
    PluginUse runner;
    PluginUse extractor; /* NULL name if the step has no result. */
} Step;

typedef enum {
    TASK_BUILD,
    TASK_TEST,
    TASK_OTHER,
    TASK_CASE, /* A part of a suite's case. */
    TASK_SUITE /* Has no steps: it stands for the suite that `type` names, or for all with "". */
} TaskRole;

typedef struct {
    char *path;
    char *name; /* "build", "test_<type>", or its key under `tasks`. */
    TaskRole role;
    const char *type; /* A test's type; otherwise the name. */
    GPtrArray *steps;
    GHashTable *captured_names; /* The set of those that a step captures. */
    const cJSON *env;
    const char *source_env;
    gboolean archives; /* It has on_fail. */
    GPtrArray *captures;
    guint repeat;
    Aggregate repeat_aggregate;
} Task;

/* `root` is the config, for what a task inherits. Mistakes go to `problems`. */
Task *task_read(const cJSON *root, const cJSON *node, const char *name, const char *path,
                Problems *problems);
/* Likewise for a part of a case, whose node may also have the keys of `extra`. */
Task *task_read_case(const cJSON *root, const cJSON *node, const char *name, const char *path,
                     const forge_option *extra, Problems *problems);
/* How many steps reading the node would give. */
size_t task_count_steps(const cJSON *node);
Task *task_for_suite(const char *suite);
void task_free(Task *task);
/* An accuracy test is not repeated, and is judged by pass or fail. */
gboolean task_is_accuracy(const Task *task);
gboolean task_has_result(const Task *task);
gboolean task_takes_device(const Task *task);
/* Which way is better by the config alone. An accuracy figure may be an error or a score, so it has
 * no direction until the config gives one. */
forge_direction task_direction(const Task *task);
/* A test that is judged by its numbers. */
gboolean task_is_measured(const Task *task);

/* Whether a relative path stays below its folder. */
gboolean capture_is_confined(const char *path);

/* Reads object[key], or with that absent, `fallback` as a bare name. */
PluginUse plugin_use_read(const cJSON *object, const char *path, const char *key,
                          const char *fallback);
/* Reports the keys of a map that are not names of variables, or of environment variables. */
void check_variable_names(Problems *problems, const char *path, const cJSON *object,
                          const char *key);

/* Of what the step prints. NULL for UTF-8. */
static inline const char *step_encoding(const Step *step) {
    return json_text(step->extractor.options, "encoding", NULL);
}
