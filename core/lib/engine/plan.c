#include "engine/plan.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "config/shell.h"
#include "host/trace.h"
#include "results/extract.h"

/* _note is a comment, as everywhere, but _GLIBCXX_USE_CXX11_ABI must reach the build. */
static gboolean is_comment(const char *name) {
    return key_is_comment(name) && (*name == '$' || !name[1] || strpbrk(name, G_CSET_a_2_z));
}

static gboolean add_env(Resolver *resolver, const cJSON *variables, GPtrArray *env,
                        GError **error) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, variables) {
        if (is_comment(item->string) || !item->valuestring)
            continue;
        g_autofree char *key = key_path("env", item->string);
        g_autofree char *value = resolve_text(resolver, key, item->valuestring, EXPAND_TEXT, error);
        if (!value)
            return FALSE;
        g_ptr_array_add(env, g_strconcat(item->string, "=", value, NULL));
    }
    return TRUE;
}

gboolean plan_env(Resolver *resolver, const Task *task, GPtrArray *env, GError **error) {
    const Scene *scene = resolver->engine->scene;
    trace_environment(resolver->engine->host, env);
    if (resolver->engine->workspace->mode == TREE_PRIVATE)
        for (const char *const *name = git_outer_variables; *name; name++)
            g_ptr_array_add(env, g_strdup(*name));
    if (!add_env(resolver, resolver->engine->config->env, env, error))
        return FALSE;
    g_autofree char *tmp = task && scene ? resolve_place(resolver, scene->tmp) : NULL;
    if (tmp)
        g_ptr_array_add(env, g_strconcat("TMPDIR=", tmp, NULL));
    const Engine *engine = resolver->engine;
    if (task && !add_env(resolver, task->env, env, error))
        return FALSE;
    if (task && task_takes_device(task) && engine->device && engine->config->devices.env)
        g_ptr_array_add(env, g_strconcat(engine->config->devices.env, "=", engine->device, NULL));
    return TRUE;
}

char *plan_source_env(Resolver *resolver, GError **error) {
    g_autofree char *script =
        resolve_text(resolver, "source_env", resolver->task->source_env, EXPAND_TEXT, error);
    if (script && path_below("~", script)) {
        const char *home = resolve_home(resolver, script, error);
        g_autofree char *whole = home ? g_strconcat(home, script + 1, NULL) : NULL;
        return whole && resolver->place ? place_map(resolver->place, whole)
                                        : g_steal_pointer(&whole);
    }
    /* One that starts with a placeholder is still to be captured. */
    if (!script || *script == '/' || (*script == '{' && resolver->missing))
        return g_steal_pointer(&script);
    error_set(error, ERROR_USAGE,
              "source_env: '%s' must be an absolute path; it may start with {repo_path}", script);
    return NULL;
}

char *plan_folder(Resolver *resolver, GError **error) {
    g_autofree char *base = resolve_base(resolver, error);
    return base ? resolve_in_checkout(resolver, "working_dir", resolver->step->working_dir,
                                      EXPAND_TEXT, base, error)
                : NULL;
}

static gboolean plan_command(Plan *plan, Resolver *resolver, GError **error) {
    const Step *step = plan->step;
    g_autofree char *text = resolve_text(resolver, "command", step->command, EXPAND_SHELL, error);
    if (!text)
        return FALSE;
    g_autoptr(GString) command = g_string_new(g_strchomp(text));
    g_autoptr(GPtrArray) arguments = strings_new();
    EACH (char, written, step->args) {
        char *argument = resolve_text(resolver, "args", written, EXPAND_TEXT, error);
        if (!argument)
            return FALSE;
        g_ptr_array_add(arguments, argument);
    }
    if (!shell_append_arguments(command, arguments))
        return fail(error, ERROR_USAGE,
                    "%s.args: no argument can follow the way the command ends (a comment, an open "
                    "quote, ';', '&' or '|')",
                    step->path);
    plan->command = g_string_free(g_steal_pointer(&command), FALSE);
    return TRUE;
}

static char *plan_glob(Resolver *resolver, const char *key, const char *text, const char *folder,
                       GError **error) {
    g_autofree char *pattern = resolve_in_checkout(resolver, key, text, EXPAND_GLOB, folder, error);
    return pattern ? resolve_place_glob(resolver, pattern) : NULL;
}

static gboolean plan_globs(Resolver *resolver, const char *key, GPtrArray *texts,
                           const char *folder, GPtrArray *into, GError **error) {
    EACH (char, text, texts) {
        char *pattern = plan_glob(resolver, key, text, folder, error);
        if (!pattern)
            return FALSE;
        g_ptr_array_add(into, pattern);
    }
    return TRUE;
}

static void result_path_free(gpointer data) {
    g_free(((ResultPath *)data)->pattern);
    g_free(data);
}

/* Patterns are left alone: they have braces of their own, as in \p{Han}. */
static gboolean resolve_option(Resolver *resolver, const char *key, cJSON *value, GError **error) {
    for (cJSON *item = value->child; item; item = item->next)
        if (!resolve_option(resolver, key, item, error))
            return FALSE;
    if (cJSON_IsString(value))
        text_replace(&value->valuestring,
                     resolve_text(resolver, key, value->valuestring, EXPAND_TEXT, error));
    return !cJSON_IsString(value) || value->valuestring;
}

static gboolean plan_result(Plan *plan, Resolver *resolver, const char *folder, GError **error) {
    const Engine *engine = resolver->engine;
    const PluginUse *use = &plan->step->extractor;
    if (!(plan->extractor = plugin_find(engine->host, KIND_EXTRACTOR, use->name, error)))
        return FALSE;
    plan->options = cJSON_Duplicate(use->options, TRUE);
    for (const forge_option *option = plan->extractor->options; option->name; option++) {
        g_autofree char *key = key_path("result", option->name);
        cJSON *value = json_get(plan->options, option->name);
        if (value && option->type != FORGE_OPTION_REGEX &&
            !resolve_option(resolver, key, value, error))
            return FALSE;
        const char *text = json_text(use->options, option->name, option->fallback);
        if (!text || !extractor_option_is_files(option))
            continue;
        ResultPath path = {option, plan_glob(resolver, key, text, folder, error)};
        if (!path.pattern)
            return FALSE;
        g_ptr_array_add(plan->result_paths, g_memdup2(&path, sizeof path));
    }
    if (engine_op(engine) &&
        !(plan->op = resolve_text(resolver, "result", "{op_name}", EXPAND_TEXT, error)))
        return FALSE;

    const char *filter = json_text(use->options, "op_filter", NULL);
    plan->filter = filter ? resolve_text(resolver, "result.op_filter", filter, EXPAND_TEXT, error)
                          : g_strdup(plan->op);
    return !filter || plan->filter;
}

Plan *plan_step(Resolver *resolver, GError **error) {
    const Step *step = resolver->step;
    g_autoptr(Plan) plan = g_new(Plan, 1);
    *plan = (Plan){.step = step,
                   .place = resolver->place,
                   .env = strings_new(),
                   .artifacts = strings_new(),
                   .skip_files = strings_new(),
                   .result_paths = g_ptr_array_new_with_free_func(result_path_free)};
    g_autofree char *folder = plan_folder(resolver, error);
    if (!folder || !plan_command(plan, resolver, error) ||
        !plan_env(resolver, resolver->task, plan->env, error) ||
        !add_env(resolver, step->env, plan->env, error) ||
        !plan_globs(resolver, "artifacts", step->artifacts, folder, plan->artifacts, error) ||
        !plan_globs(resolver, "skip_if_exists", step->skip_files, folder, plan->skip_files,
                    error) ||
        (step->extractor.name && !plan_result(plan, resolver, folder, error)))
        return NULL;
    plan->dir = resolve_place(resolver, folder);
    return g_steal_pointer(&plan);
}

void plan_free(Plan *plan) {
    g_free(plan->command);
    g_free(plan->dir);
    g_free(plan->op);
    g_free(plan->filter);
    cJSON_Delete(plan->options);
    g_ptr_array_unref(plan->env);
    g_ptr_array_unref(plan->artifacts);
    g_ptr_array_unref(plan->skip_files);
    g_ptr_array_unref(plan->result_paths);
    g_free(plan);
}
