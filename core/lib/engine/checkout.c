#include "engine/checkout.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/artifacts.h"

gboolean checkout_acquire(Engine *engine, gboolean measures, const char *holder, GError **error) {
    TreeUse use = !measures ? USE_OTHER : engine->config->isolated ? USE_ISOLATED : USE_EXCLUSIVE;
    return workspace_acquire(engine->workspace, use, holder, error);
}

gboolean checkout_move(Engine *engine, const char *commit, guint slot, GError **error) {
    Workspace *workspace = engine->workspace;
    g_autofree char *base = path_escape_glob(workspace->repo_path);
    g_autoptr(GPtrArray) extra = strings_new();
    EACH (char, pattern, engine->config->copy)
        g_ptr_array_add(extra, g_canonicalize_filename(pattern, base));
    g_autoptr(GPtrArray) outputs = workspace->carried ? strings_new() : artifacts_globs(engine);
    engine_reset(engine);
    EACH (Place, place, engine->places)
        place->synced = FALSE;
    return host_proceed(engine->host, error) &&
           workspace_move(workspace, &(Move){commit, slot, outputs, extra}, error) &&
           artifacts_sweep(engine, error);
}

gboolean checkout_release(Engine *engine, GError **error) {
    Workspace *workspace = engine->workspace;
    g_autoptr(GError) cause = NULL;
    if (workspace_release(workspace, &cause))
        return !*error;
    if (*error)
        host_say(engine->host, SAY_WARNING, "%s", (*error)->message);
    g_clear_error(error);
    return fail_with(error, &cause);
}

gboolean checkout_confirm(const Engine *engine, cJSON *record, GError **error) {
    gboolean changed = FALSE;
    if (json_is_true(record, "dirty") ||
        !workspace_has_changed(engine->workspace, &changed, error) || !changed)
        return !*error;
    host_say(engine->host, SAY_WARNING,
             "the checkout changed during this run, so it is stored as dirty");
    json_set(record, "dirty", cJSON_CreateTrue());
    return TRUE;
}

char *checkout_advice(const Engine *engine) {
    if (engine->workspace->mode != TREE_PRIVATE)
        return NULL;
    g_autoptr(GPtrArray) ignored = workspace_ignored(engine->workspace);
    g_autofree char *list = text_list(ignored, 8);
    return ignored->len
               ? g_strdup_printf(
                     "The private worktree lacks these ignored files of your checkout: %s\n"
                     "If the build needs some, name them in workspace.copy.",
                     list)
               : NULL;
}

gboolean checkout_fail(const Engine *engine, const Task *task, const Report *report,
                       const char *where, GError **error) {
    g_autofree char *explanation = report_explain(report);
    g_autofree char *advice = task->role == TASK_BUILD ? checkout_advice(engine) : NULL;
    return fail(error, report->unprepared ? ERROR_BROKEN : ERROR_FAILED, "%s failed%s: %s%s%s",
                task->name, where, explanation, advice ? "\n" : "", advice ? advice : "");
}
