#include "engine/precheck.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/plan.h"

#include <string.h>

/* What a placeholder or a variable of the environment counts for, beside its text. */
enum { ITEM_BYTES = 32 };

Precheck precheck_start(Engine *engine, gboolean lenient) {
    return (Precheck){engine,
                      lenient,
                      g_ptr_array_new_with_free_func((GDestroyNotify)plan_free),
                      string_map_new(),
                      string_map_new(),
                      g_hash_table_new(g_str_hash, g_str_equal),
                      LIMIT_PLAN_BYTES};
}

void precheck_clear(Precheck *precheck) {
    g_clear_pointer(&precheck->plans, g_ptr_array_unref);
    g_clear_pointer(&precheck->used, g_hash_table_unref);
    g_clear_pointer(&precheck->missing, g_hash_table_unref);
    g_clear_pointer(&precheck->pending, g_hash_table_unref);
}

static void begin(Resolver *resolver, const Precheck *precheck, const Task *task, const Step *step,
                  Place *place) {
    resolver_init(resolver, precheck->engine, task, step, place);
    resolver->used = precheck->used;
    resolver->missing = string_map_new();
    resolver->pending = precheck->pending;
}

/* Steps multiply what they inherit, and a matrix its steps. `plan` may be NULL. */
static void charge(Precheck *precheck, const Resolver *resolver, const Plan *plan,
                   Problems *problems) {
    size_t bytes = resolver->scope.bytes + ITEM_BYTES * resolver->scope.placeholders;
    if (plan)
        EACH (char, variable, plan->env)
            bytes += strcspn(variable, "=") + ITEM_BYTES;
    precheck->room += LIMIT_PLAN_BYTES_PER_STEP - (gint64)bytes;
    if (precheck->room < 0)
        problems_add(problems, resolver->step->node, resolver->step->path,
                     "with this, the steps expand past the limit of %d MB in all",
                     LIMIT_PLAN_BYTES >> 20);
}

/* Each missing variable is reported where it is first used. */
static void end(Resolver *resolver, const Precheck *precheck, const GError *cause,
                Problems *problems) {
    g_autoptr(GHashTable) missing = resolver->missing;
    g_autoptr(GPtrArray) names = string_map_keys(missing);
    EACH (char, name, names)
        if (g_hash_table_replace(precheck->missing, g_strdup(name), NULL) && !precheck->lenient)
            problems_add(problems, resolver->step->node, "", "%s",
                         (const char *)g_hash_table_lookup(missing, name));
    if (cause)
        problems_add(problems, resolver->step->node, "", "%s", cause->message);
}

void precheck_expect_captures(Precheck *precheck, const Step *step) {
    const cJSON *capture = NULL;
    cJSON_ArrayForEach (capture, step->capture)
        g_hash_table_add(precheck->pending, capture->string);
}

static gboolean check_step(Precheck *precheck, const Task *task, const Step *step, gboolean first,
                           Problems *problems, GError **error) {
    Engine *engine = precheck->engine;
    gboolean offline = precheck->lenient || problems->messages->len;
    Place *place = offline ? NULL : engine_place(engine, step, error);
    if (!place && !offline)
        return FALSE;
    Resolver resolver;
    begin(&resolver, precheck, task, step, place);
    g_autoptr(GError) cause = NULL;
    g_autofree char *script = first && task->source_env ? plan_source_env(&resolver, &cause) : NULL;
    Plan *plan = plan_step(&resolver, cause ? NULL : &cause);
    if (plan)
        g_ptr_array_add(precheck->plans, plan);
    /* An unknown extractor is reported already, in other words. */
    gboolean told = cause && step->extractor.name &&
                    !plugin_find(engine->host, KIND_EXTRACTOR, step->extractor.name, NULL);
    charge(precheck, &resolver, plan, problems);
    end(&resolver, precheck, told ? NULL : cause, problems);
    precheck_expect_captures(precheck, step);
    return !cause || error_code(cause) == ERROR_USAGE || fail_with(error, &cause);
}

static gboolean check_selection(const Job *job, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    EACH (Step, step, job->task->steps)
        g_ptr_array_add(names, step->name);
    EACH (char, name, job->only)
        if (!strings_contain(names, name)) {
            g_autofree char *offer = text_offer(name, "its steps are", names);
            return fail(error, ERROR_USAGE, "%s has no step '%s'%s", job->task->name, name, offer);
        }
    return TRUE;
}

gboolean precheck_job(Precheck *precheck, const Job *job, Problems *problems, GError **error) {
    Engine *engine = precheck->engine;
    if ((job->only && !check_selection(job, error)) ||
        !config_check_task(engine->config, engine->host, job->task, problems, error))
        return FALSE;
    gboolean first = TRUE;
    EACH (Step, step, job->task->steps) {
        if (precheck->room < 0 || !job_includes(job, step))
            continue;
        if (!check_step(precheck, job->task, step, first, problems, error))
            return FALSE;
        first = FALSE;
    }
    return TRUE;
}

gboolean precheck_text(Precheck *precheck, const Task *task, const Step *step, const char *key,
                       const char *text, Problems *problems) {
    if (precheck->room < 0)
        return FALSE;
    Resolver resolver;
    begin(&resolver, precheck, task, step, NULL);
    g_autoptr(GError) cause = NULL;
    g_autofree char *expanded = resolve_text(&resolver, key, text, EXPAND_TEXT, &cause);
    gboolean known = expanded && !g_hash_table_size(resolver.missing);
    charge(precheck, &resolver, NULL, problems);
    end(&resolver, precheck, cause, problems);
    return known;
}
