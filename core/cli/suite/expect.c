#include "expect.h"

#include "base/list.h"
#include "base/regex.h"
#include "base/text.h"
#include "host/options.h"

#include <glob.h>
#include <math.h>

const forge_option expect_keys[] = {
    {"exit_code", OPTION_TALLY, 0, "0", NULL, "of the last step"},
    {"stdout_contains", FORGE_OPTION_LIST, 0, NULL, NULL, "texts that must be there"},
    {"stderr_contains", FORGE_OPTION_LIST, 0, NULL, NULL, "texts that must be there"},
    {"stdout_excludes", FORGE_OPTION_LIST, 0, NULL, NULL, "texts that must not be there"},
    {"stderr_excludes", FORGE_OPTION_LIST, 0, NULL, NULL, "texts that must not be there"},
    {"stdout_matches", OPTION_REGEX_LIST, 0, NULL, NULL, "patterns that must match"},
    {"stderr_matches", OPTION_REGEX_LIST, 0, NULL, NULL, "patterns that must match"},
    {"file_exists", FORGE_OPTION_LIST, 0, NULL, NULL, "globs, relative to the sandbox"},
    {"metrics", OPTION_OBJECT, 0, NULL, NULL, "bounds on the results, by name or glob"},
    {0},
};

const forge_option bound_keys[] = {
    {"min", FORGE_OPTION_NUMBER, 0, NULL, NULL, "the lowest value that passes"},
    {"max", FORGE_OPTION_NUMBER, 0, NULL, NULL, "the highest value that passes"},
    {0},
};

/* A mangled kernel's name starts with _Z, so only what cannot be bounds is a comment. */
static gboolean is_comment(const cJSON *bounds) {
    return key_is_comment(bounds->string) && !cJSON_IsObject(bounds);
}

static void check_metrics(const cJSON *metrics, const Task *body, Problems *problems) {
    g_autofree char *path = key_path(body->path, "expect.metrics");
    if (!task_has_result(body))
        problems_add(problems, metrics, path, "bounds need a step with a `result`");
    for (const cJSON *bounds = metrics->child; bounds; bounds = bounds->next) {
        if (is_comment(bounds))
            continue;
        g_autofree char *inner = key_path(path, bounds->string);
        options_section(problems, path, metrics, bounds->string, bound_keys);
        if (!json_get(bounds, "min") && !json_get(bounds, "max"))
            problems_add(problems, bounds, inner, "expected an object with min, max or both");
    }
}

const cJSON *expect_read(const cJSON *node, Task *body, Problems *problems) {
    const cJSON *expect = options_section(problems, body->path, node, "expect", expect_keys);
    Step *last = body->steps->len ? body->steps->pdata[body->steps->len - 1] : NULL;
    if (last)
        last->exit_code = (int)option_count(expect_keys, expect, "exit_code");
    if (last && json_get(expect, "exit_code") && (last->ignore_failure || last->skip_files->len))
        problems_add(problems, json_get(expect, "exit_code"), body->path,
                     "expect.exit_code would not be checked, since the last step may be skipped or "
                     "its failure ignored");
    if (cJSON_IsObject(json_get(expect, "metrics")))
        check_metrics(json_get(expect, "metrics"), body, problems);
    /* YAML reads an expectation with nothing after its colon as null, which would always hold. */
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, expect)
        if (cJSON_IsNull(member) && !key_is_comment(member->string))
            problems_add(problems, member, body->path, "expect.%s has no value", member->string);
    return expect;
}

GPtrArray *expect_templates(const cJSON *expect) {
    GPtrArray *texts = g_ptr_array_new();
    for (const forge_option *key = expect_keys; expect && key->name; key++)
        if (key->type == FORGE_OPTION_LIST)
            g_ptr_array_extend_and_steal(texts, option_list(expect_keys, expect, key->name));
    const cJSON *bounds = NULL;
    cJSON_ArrayForEach (bounds, json_get(expect, "metrics"))
        if (bounds->string)
            g_ptr_array_add(texts, bounds->string);
    return texts;
}

gboolean expect_needs_output(const cJSON *expect) {
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, expect)
        if (g_str_has_prefix(member->string, "std"))
            return TRUE;
    return FALSE;
}

static gboolean finds_any(Place *place, const char *pattern, gboolean *found, GError **error) {
    g_autoptr(GPtrArray) files =
        place_is_local(place) ? strings_new() : place_stat(place, pattern, error);
    if (!files || (*found = files->len > 0))
        return files != NULL;
    /* A runner lists regular files alone, and an empty folder counts too. */
    if (place->mirrors) {
        g_autoptr(GString) names =
            place_ask(place, ARGS("bash", "--norc", "-c", "compgen -G \"$0\"", pattern), error);
        *found = names && names->len;
        return names != NULL;
    }
    glob_t matches = {0};
    *found = glob(pattern, GLOB_NOSORT, NULL, &matches) == 0;
    globfree(&matches);
    return TRUE;
}

static gboolean file_holds(Resolver *resolver, const char *written, gboolean *holds,
                           GError **error) {
    g_autofree char *pattern = resolve_in_checkout(resolver, "expect", written, EXPAND_GLOB,
                                                   resolver->engine->scene->sandbox, error);
    g_autofree char *placed = pattern ? resolve_place_glob(resolver, pattern) : NULL;
    return placed && finds_any(resolver->place, placed, holds, error);
}

static gboolean output_holds(const Resolver *resolver, const char *key, const char *text,
                             gboolean *holds, GError **error) {
    g_autofree char *pattern =
        g_str_has_suffix(key, "_matches") ? g_strdup(text) : g_regex_escape_string(text, -1);
    g_autofree char *path =
        fd_path(resolver->engine->scene->transcript[g_str_has_prefix(key, "stderr")]);
    g_autofree char *found = NULL;
    gboolean searched =
        regex_first(pattern, "0", path, step_encoding(resolver->step), &found, error);
    *holds = g_str_has_suffix(key, "_excludes") ? !found : found != NULL;
    return searched;
}

static gboolean judge_texts(const cJSON *expect, const forge_option *key, Resolver *resolver,
                            char **failed, GError **error) {
    g_autoptr(GPtrArray) texts = option_list(expect_keys, expect, key->name);
    EACH (char, written, texts) {
        g_autofree char *text = key->type == FORGE_OPTION_LIST
                                    ? resolve_text(resolver, "expect", written, EXPAND_TEXT, error)
                                    : g_strdup(written);
        gboolean holds = FALSE;
        if (!text || !(g_str_equal(key->name, "file_exists")
                           ? file_holds(resolver, written, &holds, error)
                           : output_holds(resolver, key->name, text, &holds, error)))
            return FALSE;
        if (!holds) {
            *failed = g_strconcat(key->name, " ", text, NULL);
            break;
        }
    }
    return TRUE;
}

static char *judge_bounds(const char *name, const cJSON *bounds, const Measurement *results) {
    double low = option_number(bound_keys, bounds, "min"),
           high = option_number(bound_keys, bounds, "max");
    const Series *exact = measurement_find(results, name);
    gboolean any = FALSE;
    EACH (Series, series, results->series) {
        if (exact ? series != exact : !text_matches(name, series->name))
            continue;
        any = TRUE;
        if (series->value < low || series->value > high)
            return g_strdup_printf("metrics %s %s %s, but it is %.9g", series->name,
                                   series->value < low ? "min" : "max",
                                   json_text(bounds, series->value < low ? "min" : "max", ""),
                                   series->value);
    }
    return any ? NULL : g_strdup_printf("metrics %s, but there is no such result", name);
}

gboolean expect_judge(const cJSON *expect, Resolver *resolver, const Measurement *results,
                      char **failed, GError **error) {
    for (const forge_option *key = expect_keys; expect && key->name && !*failed; key++)
        if ((key->type == FORGE_OPTION_LIST || key->type == OPTION_REGEX_LIST) &&
            !judge_texts(expect, key, resolver, failed, error))
            return FALSE;
    const cJSON *bounds = NULL;
    cJSON_ArrayForEach (bounds, json_get(expect, "metrics")) {
        if (*failed || is_comment(bounds))
            continue;
        g_autofree char *name =
            resolve_text(resolver, "expect", bounds->string, EXPAND_TEXT, error);
        if (!name)
            return FALSE;
        *failed = judge_bounds(name, bounds, results);
    }
    return TRUE;
}
