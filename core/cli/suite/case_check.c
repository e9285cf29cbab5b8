#include "case_check.h"

#include "attempt.h"
#include "base/error.h"
#include "base/list.h"
#include "engine/artifacts.h"
#include "expect.h"
#include "fixtures.h"

#include <sys/stat.h>

static gboolean precheck_texts(Precheck *precheck, const Case *item, const char *key,
                               GPtrArray *texts) {
    gboolean known = TRUE;
    EACH (char, text, texts)
        known &= precheck_text(precheck, item->definition->body, case_last_step(item), key, text,
                               item->definition->problems);
    return known;
}

/* Taken from the user's checkout, a build's output would stand in for that of the commit. */
static void check_not_built(Engine *engine, GPtrArray *fixtures, GError **error) {
    const Workspace *workspace = engine->workspace;
    g_autoptr(GPtrArray) declared = artifacts_globs(engine);
    g_autoptr(GPtrArray) inside = g_ptr_array_new();
    const char *built = NULL;
    EACH (Fixture, fixture, fixtures) {
        if (path_matches_any(declared, fixture->source))
            built = fixture->source;
        else if (path_below(workspace->top, fixture->source) && S_ISREG(fixture->mode))
            g_ptr_array_add(inside, (char *)path_below(workspace->top, fixture->source) + 1);
    }
    g_autoptr(GPtrArray) written =
        shifts_take_outputs(inside, workspace->top, workspace->state_dir);
    if (built || written->len)
        error_set(error, ERROR_USAGE,
                  "the fixture %s is a step's output; name it in the command, with {repo_path}",
                  built ? built : (char *)written->pdata[0]);
}

/* `part` may be NULL. */
static gboolean precheck_part(Precheck *precheck, const Definition *definition, const Task *part,
                              GError **error) {
    return !part || precheck_job(precheck, &(Job){.task = part}, definition->problems, error);
}

static gboolean precheck_parts(Precheck *precheck, const Case *item, GError **error) {
    const Definition *definition = item->definition;
    if (!precheck_part(precheck, definition, definition->setup, error) ||
        !precheck_part(precheck, definition, definition->body, error) ||
        !precheck_part(precheck, definition, definition->teardown, error))
        return FALSE;
    g_autoptr(GPtrArray) texts = expect_templates(definition->expect);
    precheck_texts(precheck, item, "expect", texts);
    precheck_texts(precheck, item, "on_fail.capture", definition->body->captures);
    /* Where a variable has no value, a fixture's name is not known. */
    if (!precheck_texts(precheck, item, "fixtures", definition->fixtures))
        return TRUE;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) fixtures = attempt_fixtures(precheck->engine, item, &cause);
    if (fixtures && fixtures->len && definition->foreign)
        check_not_built(precheck->engine, fixtures, &cause);
    if (cause)
        problems_add(definition->problems, json_get(definition->node, "fixtures"),
                     definition->body->path, "%s", cause->message);
    return TRUE;
}

gboolean case_check(Precheck *precheck, const Case *item, GError **error) {
    Engine *engine = precheck->engine;
    g_autofree char *folder = workspace_note(engine->workspace, SANDBOXES_NOTE);
    g_autofree char *sandbox = g_build_filename(folder, item->id, NULL);
    g_autoptr(GHashTable) variables = case_variables(item, sandbox);
    /* What one case captures is not there for the next. */
    GHashTable *outer = precheck->pending;
    g_autoptr(GHashTable) pending = precheck->pending = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) names = string_map_keys(outer);
    EACH (char, name, names)
        g_hash_table_add(pending, name);
    engine->scene = &(Scene){.sandbox = sandbox, .tmp = sandbox, .variables = variables};
    gboolean checked = item->definition->faulty || precheck_parts(precheck, item, error);
    engine->scene = NULL;
    precheck->pending = outer;
    return checked;
}
