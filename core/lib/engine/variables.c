#include "engine/variables.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "engine/captures.h"

#include <string.h>

static const char *const builtins[] = {"repo_path", "test_path", "commit",
                                       "timestamp", "worker",    NULL};

static char *test_path(Resolver *resolver, GError **error) {
    const char *written = resolver->engine->config->test_path;
    if (g_strcmp0(resolver->key, "test_path") == 0) {
        error_set(error, ERROR_USAGE, "it refers to itself");
        return NULL;
    }
    return resolve_in_checkout(resolver, "test_path", written, EXPAND_TEXT,
                               resolver->engine->workspace->repo_path, error);
}

static char *commit(const Resolver *resolver, GError **error) {
    Workspace *workspace = resolver->engine->workspace;
    const Sources *sources = workspace_sources(workspace, error);
    if (sources && !*sources->commit)
        error_set(error, ERROR_USAGE, "{commit} has no value: %s has no git commit",
                  workspace->repo_path);
    return sources && *sources->commit ? g_strdup(sources->commit) : NULL;
}

static char *builtin(Resolver *resolver, const char *name, ValueKind *kind, GError **error) {
    if (g_str_equal(name, "timestamp"))
        return g_strdup(resolver->engine->timestamp);
    if (g_str_equal(name, "worker"))
        return g_strdup_printf("%u", workspace_number(resolver->engine->workspace));
    if (g_str_equal(name, "commit"))
        return commit(resolver, error);
    *kind = VALUE_PATH;
    return g_str_equal(name, "test_path") ? test_path(resolver, error)
                                          : g_strdup(resolver->engine->workspace->repo_path);
}

static char *explain_missing(const Resolver *resolver, const char *name, const Step *lender) {
    const Engine *engine = resolver->engine;
    if (g_hash_table_contains(engine->captured, name))
        return g_strdup_printf("{%s} has no value: its capture matched nothing", name);
    if (lender)
        return g_strdup_printf("{%s} has no value: step '%s' captures it, but has not run at this "
                               "commit; run that step, or pass --arg %s=VALUE",
                               name, lender->name, name);
    if (g_str_equal(name, "device"))
        return g_strdup(
            "{device} has a value only in a test or case, with `devices` in the config");
    g_autoptr(GPtrArray) known = string_map_keys(engine->given);
    const cJSON *var = NULL;
    cJSON_ArrayForEach (var, engine->config->vars)
        g_ptr_array_add(known, var->string);
    for (const char *const *other = builtins; *other; other++)
        g_ptr_array_add(known, (char *)*other);
    g_autofree char *suggestion = text_suggest(name, known);
    const char *flag = g_str_equal(name, "op_name")        ? "--op NAME or "
                       : g_str_equal(name, "case")         ? "--cs CASE or "
                       : g_str_equal(name, "install_path") ? "--ip PATH or "
                                                           : "";
    return g_strdup_printf("missing variable {%s}%s: pass %s--arg %s=VALUE, set vars.%s, or write "
                           "{{%s}} for the text {%s}",
                           name, suggestion, flag, name, name, name, name);
}

static char *as_written(const char *name, ValueKind *kind) {
    *kind = VALUE_TEMPLATE;
    return g_strdup_printf("{{%s}}", name);
}

static char *key_of(const Resolver *resolver) {
    /* These are inherited, so the step's own path would mislead. */
    gboolean inherited =
        g_str_equal(resolver->key, "test_path") || g_str_equal(resolver->key, "source_env");
    return key_path(inherited ? "" : resolver->step->path, resolver->key);
}

/* The suite file may be of another tree than the one in use. A place that mirrors that one then
 * gets the file's folder too. */
static char *suite_dir(const Resolver *resolver, const char *folder, GError **error) {
    Place *place = resolver->place;
    if (!place || !place->mirrors || !resolver->scope.relocate || resolver->pending)
        return g_strdup(folder);
    return path_below(place->root, folder) || place_annex(place, folder, error)
               ? place_map(place, folder)
               : NULL;
}

/* A step may have captured a path of the tree on another machine than this step's. A local step
 * gets the far one only while nothing has come back. `lender` is NULL for a capture of this
 * command. */
static char *captured_there(const Resolver *resolver, const char *name, const char *value,
                            const Step *lender, GError **error) {
    g_autofree char *alias = captures_alias(name);
    g_autofree char *local =
        g_strdup(lender ? NULL : g_hash_table_lookup(resolver->engine->captured, alias));
    if (*value == '/' && lender && !captures_recall(resolver->engine, lender, alias, &local, error))
        return NULL;
    Place *place = resolver->place;
    if (local && ((place && place->mirrors) || file_exists(local)))
        value = local;
    return *value == '/' && place && resolver->scope.relocate ? place_map(place, value)
                                                              : g_strdup(value);
}

/* In order of priority: a case's own, the command line, captures, vars, built-ins. */
static char *look_up(Resolver *resolver, const char *name, ValueKind *kind, GError **error) {
    Engine *engine = resolver->engine;
    const char *known = engine->scene ? g_hash_table_lookup(engine->scene->variables, name) : NULL;
    if (known && g_str_equal(name, "suite_dir"))
        return suite_dir(resolver, known, error);
    known = known ? known : g_hash_table_lookup(engine->given, name);
    /* A path inside the checkout means the commit's file, as it does in the config. */
    if (known && *known == '/' && !g_str_equal(name, "suite_dir"))
        *kind = VALUE_PATH;
    if (!known && resolver->pending && g_hash_table_contains(resolver->pending, name))
        return as_written(name, kind);
    if (known)
        return g_strdup(known);
    if ((known = g_hash_table_lookup(engine->captured, name)))
        return captured_there(resolver, name, known, NULL, error);
    const Step *lender = g_hash_table_contains(engine->captured, name)
                             ? NULL
                             : captures_lender(engine, resolver->task, resolver->step, name);
    g_autofree char *lent = NULL;
    if (lender && (!captures_recall(engine, lender, name, &lent, error) || lent))
        return lent ? captured_there(resolver, name, lent, lender, error) : NULL;
    if ((known = json_text(engine->config->vars, name, NULL))) {
        *kind = VALUE_TEMPLATE;
        return g_strdup(known);
    }
    if (g_str_equal(name, "device") && engine->config->devices.ids->len &&
        task_takes_device(resolver->task))
        return engine->device && !resolver->pending ? g_strdup(engine->device)
                                                    : as_written(name, kind);
    if (g_strv_contains(builtins, name))
        return builtin(resolver, name, kind, error);
    g_autofree char *message = explain_missing(resolver, name, lender);
    if (!resolver->missing) {
        error_set(error, ERROR_USAGE, "%s", message);
        return NULL;
    }
    g_autofree char *key = key_of(resolver);
    if (!g_hash_table_contains(resolver->missing, name))
        g_hash_table_insert(resolver->missing, g_strdup(name),
                            g_strdup_printf("%s: %s", key, message));
    return as_written(name, kind);
}

static char *find(Scope *scope, const char *name, ValueKind *kind, GError **error) {
    Resolver *resolver = (Resolver *)scope;
    if (resolver->wildcards && !g_str_has_suffix(name, "_path") &&
        !json_get(resolver->engine->config->vars, name)) {
        *kind = VALUE_TEMPLATE;
        return g_strdup("*");
    }
    char *value = look_up(resolver, name, kind, error);
    if (value && resolver->used && !(*kind == VALUE_TEMPLATE && g_str_has_prefix(value, "{{")))
        string_map_set(resolver->used, name, value);
    return value;
}

char *resolve_place(Resolver *resolver, const char *path) {
    g_autofree char *local = workspace_relocate(resolver->engine->workspace, path);
    return resolver->place ? place_map(resolver->place, local) : g_steal_pointer(&local);
}

static char *relocate(Scope *scope, const char *path) {
    return resolve_place((Resolver *)scope, path);
}

void resolver_init(Resolver *resolver, Engine *engine, const Task *task, const Step *step,
                   Place *place) {
    *resolver =
        (Resolver){.scope = {.find = find,
                             .relocate = relocate,
                             .checkouts = (const char *const *)engine->workspace->spellings},
                   .engine = engine,
                   .task = task,
                   .step = step,
                   .place = place};
}

char *resolve_text(Resolver *resolver, const char *key, const char *text, Expansion how,
                   GError **error) {
    const char *outer = resolver->key;
    resolver->key = key;
    char *expanded = template_expand(text, how, &resolver->scope, error);
    if (!expanded) {
        g_autofree char *path = key_of(resolver);
        g_prefix_error(error, "%s: ", path);
    }
    resolver->key = outer;
    return expanded;
}

const char *resolve_home(const Resolver *resolver, const char *path, GError **error) {
    /* A path into the checkout is one however it is spelt, and the place has its own of that. */
    g_autofree char *here = g_strconcat(g_get_home_dir(), path + 1, NULL);
    const Workspace *workspace = resolver->engine->workspace;
    return !resolver->place || path_below(workspace->top, here) ||
                   path_below(workspace->spellings[0], here)
               ? g_get_home_dir()
               : place_home(resolver->place, error);
}

char *resolve_in_checkout(Resolver *resolver, const char *key, const char *text, Expansion how,
                          const char *base, GError **error) {
    Resolver unmoved = *resolver;
    unmoved.scope.relocate = NULL;
    g_autofree char *path = resolve_text(&unmoved, key, text, how, error);
    resolver->scope.bytes = unmoved.scope.bytes;
    resolver->scope.placeholders = unmoved.scope.placeholders;
    if (!path)
        return NULL;
    gboolean in_home = path_below("~", path) != NULL;
    if (in_home && !(base = resolve_home(resolver, path, error)))
        return NULL;
    g_autofree char *folder = how == EXPAND_GLOB ? path_escape_glob(base) : g_strdup(base);
    if (in_home)
        *path = '.';
    return g_canonicalize_filename(path, folder);
}

char *resolve_place_glob(Resolver *resolver, const char *pattern) {
    /* Only the part before the first wildcard is a path that can be relocated. */
    g_autoptr(GString) literal = g_string_new(NULL);
    const char *rest = pattern, *c = pattern;
    size_t kept = 0;
    for (; *c && !strchr("*?[", *c); c++) {
        if (*c == '/') {
            rest = c;
            kept = literal->len;
        }
        c += *c == '\\' && c[1];
        g_string_append_c(literal, *c);
    }
    if (*c)
        g_string_truncate(literal, kept);
    g_autofree char *moved = literal->len ? resolve_place(resolver, literal->str) : g_strdup("");
    g_autofree char *escaped = path_escape_glob(moved);
    return g_strconcat(escaped, *c ? rest : "", NULL);
}

char *resolve_base(Resolver *resolver, GError **error) {
    if (resolver->engine->scene)
        return g_strdup(resolver->engine->scene->sandbox);
    return resolver->task->role == TASK_TEST ? test_path(resolver, error)
                                             : g_strdup(resolver->engine->workspace->repo_path);
}
