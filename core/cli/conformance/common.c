/* What the checks of all kinds share. */
#include "conformance.h"

#include "base/list.h"
#include "base/text.h"
#include "host/options.h"
#include "results/extract.h"

#include <fcntl.h>
#include <string.h>

static char *excerpt(const char *text) {
    enum { SHOWN = 60 };
    g_autofree char *start = g_strndup(text, SHOWN);
    g_autoptr(cJSON) string = cJSON_CreateString(start);
    return json_print(string, FALSE);
}

gboolean expect_text(const char *what, const char *found, const char *expected, GError **error) {
    enum { CONTEXT = 20 };
    if (!found || g_str_equal(found, expected))
        return expect(found, error, "%s is NULL", what);
    size_t same = 0;
    while (found[same] == expected[same])
        same++;
    size_t start = same > CONTEXT ? same - CONTEXT : 0;
    g_autofree char *is = excerpt(found + start), *was = excerpt(expected + start);
    return fail(error, ERROR_FAILED, "%s differs at byte %zu: found %s, expected %s", what, same,
                is, was);
}

static const char *guess_value(const forge_option *option) {
    return option->type == FORGE_OPTION_REGEX  ? "time: ([-+0-9.eE]+)"
           : option->type == FORGE_OPTION_FLAG ? "true"
                                               : "1";
}

static char **choices_of(const forge_option *option) {
    gboolean listed = option->choices && !extractor_option_is_files(option);
    return g_strsplit(listed ? option->choices : guess_value(option), "|", -1);
}

/* The user's options with a guess at each required one, and then with each value of each other
 * choice, since presets and formats are separate readers. */
static void guess_settings(const Trial *trial, GPtrArray *settings) {
    cJSON *base = settings->pdata[0];
    for (const forge_option *option = trial->plugin->options; option->name; option++)
        if (option->required && !json_get(base, option->name)) {
            g_auto(GStrv) values = choices_of(option);
            json_set_text(base, option->name, values[0]);
        }
    for (const forge_option *option = trial->plugin->options; option->name; option++) {
        if (!option->choices || extractor_option_is_files(option) ||
            json_get(trial->options, option->name))
            continue;
        g_auto(GStrv) values = choices_of(option);
        for (char **value = values; *value; value++) {
            cJSON *options = cJSON_Duplicate(base, TRUE);
            json_set_text(options, option->name, *value);
            g_ptr_array_add(settings, options);
        }
    }
}

GPtrArray *trial_settings(const Trial *trial, GError **error) {
    g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func((GDestroyNotify)cJSON_Delete);
    g_ptr_array_add(settings, cJSON_Duplicate(trial->options, TRUE));
    gboolean extractor = trial->plugin->kind == KIND_EXTRACTOR;
    if (extractor)
        guess_settings(trial, settings);
    for (guint i = settings->len; i-- > 0;) {
        g_autoptr(Problems) problems = problems_new("--set");
        if (extractor)
            extractor_check(trial->host, trial->plugin, settings->pdata[i], problems, "");
        else
            instance_check(trial->host, trial->plugin, settings->pdata[i], NULL, problems, "");
        if (!problems_check(problems, settings->len == 1 ? error : NULL))
            g_ptr_array_remove_index(settings, i);
    }
    return settings->len ? g_steal_pointer(&settings) : NULL;
}

static gboolean check_identity(Trial *trial, GError **error) {
    const forge_plugin *entry = &trial->plugin->entry;
    return expect(text_is_file_name(entry->name), error, "the name cannot be part of a path") &&
           expect(*entry->version, error, "the version is empty") &&
           expect(*entry->summary && !strchr(entry->summary, '\n') &&
                      g_utf8_validate(entry->summary, -1, NULL),
                  error, "the summary is not one line of UTF-8");
}

static const char *option_fault(const Plugin *plugin, const forge_option *option) {
    if (!*option->name || key_is_comment(option->name) || strchr(option->name, '='))
        return "a config or --set cannot give this name";
    if (option_find(plugin->options, option->name) != option)
        return "it is declared twice";
    if (g_str_equal(option->name, "type") ||
        (plugin->kind == KIND_EXTRACTOR && option_find(result_keys, option->name)))
        return "the name is one of forge's own keys";
    if (!option->help || !*option->help)
        return "it has no help";
    if (option->choices && !*option->choices)
        return "its list of choices is empty";
    return option->required && option->fallback ? "it is required, yet has a default" : NULL;
}

static gboolean check_options(Trial *trial, GError **error) {
    g_autoptr(Problems) problems = problems_new(NULL);
    for (const forge_option *option = trial->plugin->options; option->name; option++) {
        const char *fault = option_fault(trial->plugin, option);
        g_autofree char *label = g_strconcat("the default of ", option->name, NULL);
        g_autoptr(cJSON) fallback = option->fallback ? cJSON_CreateString(option->fallback) : NULL;
        if (fault)
            problems_add(problems, NULL, option->name, "%s", fault);
        else if (fallback)
            option_check(problems, label, fallback, option);
    }
    return problems_check(problems, error);
}

static gboolean check_validate(Trial *trial, GError **error) {
    if (!trial->plugin->entry.validate)
        trial->skipped = "it has no validate()";
    g_autoptr(GPtrArray) settings = trial_settings(trial, error);
    return settings && expect(!file_exists(trial->host->home), error, "it created ctx->home");
}

const Check common_checks[] = {
    {"identity", "It has a usable name, a version and a summary", check_identity, FALSE},
    {"options", "Each option has its own name, help and a valid default", check_options, FALSE},
    {"validate", "validate() writes nothing", check_validate, FALSE},
    {0},
};
