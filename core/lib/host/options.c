#include "host/options.h"

#include "base/list.h"
#include "base/regex.h"
#include "base/text.h"

#include <math.h>

const char *const option_true_words[] = {"true", "yes", "on", NULL};
const char *const option_false_words[] = {"false", "no", "off", NULL};

static gboolean is_word(const char *const *words, const char *text) {
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return g_strv_contains(words, lower);
}

const forge_option *option_find(const forge_option *table, const char *name) {
    for (; table->name; table++)
        if (g_str_equal(table->name, name))
            return table;
    return NULL;
}

const char *option_type_name(forge_option_type type) {
    switch ((int)type) {
    case FORGE_OPTION_INTEGER:
        return "a whole number";
    case FORGE_OPTION_NUMBER:
        return "a number";
    case FORGE_OPTION_FLAG:
        return "true or false";
    case FORGE_OPTION_LIST:
        return "a string or a list of strings";
    case FORGE_OPTION_REGEX:
        return "a pattern";
    case FORGE_OPTION_RESULT_FILES:
    case FORGE_OPTION_INPUT_FILES:
        return "a path";
    case OPTION_COUNT:
        return "a whole number from 1";
    case OPTION_TALLY:
        return "a whole number from 0";
    case OPTION_AMOUNT:
        return "a number from 0";
    case OPTION_REGEX_LIST:
        return "a pattern or a list of patterns";
    case OPTION_TEXT_MAP:
    case OPTION_OBJECT:
        return "an object";
    case OPTION_ARRAY:
        return "a list";
    case OPTION_PLUGIN:
        return "a plugin's name or an object with \"type\"";
    default:
        return "a string";
    }
}

static gboolean has_shape(const cJSON *value, forge_option_type type) {
    const char *text = cJSON_IsNull(value) ? NULL : value->valuestring;
    double number = NAN;
    gboolean numeric = text && text_to_number(text, &number) && isfinite(number);
    gboolean whole = numeric && number == floor(number) && fabs(number) <= G_MAXINT;
    switch ((int)type) {
    case FORGE_OPTION_INTEGER:
        return whole;
    case OPTION_ANY:
        return TRUE;
    case OPTION_TALLY:
        return whole && number >= 0;
    case OPTION_COUNT:
        return whole && number >= 1;
    case FORGE_OPTION_NUMBER:
        return numeric;
    case OPTION_AMOUNT:
        return numeric && number >= 0;
    case FORGE_OPTION_FLAG:
        return text && (is_word(option_true_words, text) || is_word(option_false_words, text));
    case FORGE_OPTION_LIST:
    case OPTION_REGEX_LIST:
        return text || cJSON_IsArray(value);
    case OPTION_TEXT_MAP:
    case OPTION_OBJECT:
        return cJSON_IsObject(value);
    case OPTION_ARRAY:
        return cJSON_IsArray(value);
    case OPTION_PLUGIN:
        return text || json_text(value, "type", NULL);
    default:
        return text != NULL;
    }
}

static gboolean check_choice(Problems *problems, const char *path, const cJSON *value,
                             const char *choices) {
    g_auto(GStrv) words = g_strsplit(choices, "|", -1);
    if (g_strv_contains((const char *const *)words, value->valuestring))
        return TRUE;
    g_autoptr(GPtrArray) names = strings_borrow((const char *const *)words);
    g_autofree char *list = text_list(names, names->len);
    g_autofree char *suggestion = text_suggest(value->valuestring, names);
    problems_add(problems, value, path, "'%s' is not one of %s%s", value->valuestring, list,
                 suggestion);
    return FALSE;
}

static gboolean check_members(Problems *problems, const char *path, const cJSON *value,
                              const forge_option *option) {
    forge_option member = {.type = option->type == OPTION_REGEX_LIST ? FORGE_OPTION_REGEX
                                                                     : FORGE_OPTION_TEXT,
                           .choices = option->choices};
    gboolean right = TRUE;
    guint index = 0;
    for (const cJSON *child = value->child; child; child = child->next, index++) {
        if (child->string && key_is_comment(child->string))
            continue;
        g_autofree char *inner =
            child->string ? key_path(path, child->string) : g_strdup_printf("%s[%u]", path, index);
        right &= option_check(problems, inner, child, &member);
    }
    return right;
}

gboolean option_check(Problems *problems, const char *path, const cJSON *value,
                      const forge_option *option) {
    forge_option_type type = option->type;
    if (!has_shape(value, type)) {
        g_autofree char *found = json_print(value, FALSE);
        problems_add(problems, value, path, "expected %s, found %s", option_type_name(type),
                     cJSON_IsObject(value)  ? "an object"
                     : cJSON_IsArray(value) ? "a list"
                                            : found);
        return FALSE;
    }
    if (!value->valuestring)
        return type == OPTION_OBJECT || type == OPTION_ARRAY || type == OPTION_PLUGIN ||
               type == OPTION_ANY || check_members(problems, path, value, option);
    if (type == FORGE_OPTION_REGEX || type == OPTION_REGEX_LIST) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Regex) regex = regex_new(value->valuestring, &error);
        if (!regex)
            problems_add(problems, value, path, "%s", error->message);
        return regex != NULL;
    }
    gboolean files = type == FORGE_OPTION_RESULT_FILES || type == FORGE_OPTION_INPUT_FILES;
    return files || !option->choices || check_choice(problems, path, value, option->choices);
}

static void report_unknown(Problems *problems, const char *path, const cJSON *member,
                           const forge_option *const *tables) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; *tables; tables++)
        for (const forge_option *option = *tables; option->name; option++)
            g_ptr_array_add(names, (char *)option->name);
    g_autofree char *offer = text_offer(member->string, "the keys here are", names);
    problems_add(problems, member, path, "unknown key%s", offer);
}

void options_check(Problems *problems, const char *path, const cJSON *object,
                   const forge_option *const *tables) {
    for (const cJSON *member = object ? object->child : NULL; member; member = member->next) {
        if (key_is_comment(member->string))
            continue;
        g_autofree char *inner = key_path(path, member->string);
        const forge_option *option = NULL;
        for (size_t i = 0; tables[i] && !option; i++)
            option = option_find(tables[i], member->string);
        if (!option)
            report_unknown(problems, inner, member, tables);
        else if (!cJSON_IsNull(member))
            option_check(problems, inner, member, option);
    }
    for (; *tables; tables++)
        for (const forge_option *option = *tables; option->name; option++)
            if (option->required && !json_get(object, option->name)) {
                g_autofree char *inner = key_path(path, option->name);
                problems_add(problems, object, inner, "missing%s%s", option->help ? ": " : "",
                             option->help ? option->help : "");
            }
}

const cJSON *options_section(Problems *problems, const char *path, const cJSON *object,
                             const char *key, const forge_option *table) {
    const cJSON *section = json_get(object, key);
    if (!cJSON_IsObject(section))
        return NULL;
    g_autofree char *inner = key_path(path, key);
    options_check(problems, inner, section, (const forge_option *[]){table, NULL});
    return section;
}

const char *option_text(const forge_option *table, const cJSON *object, const char *name) {
    const forge_option *option = option_find(table, name);
    return option ? json_text(object, name, option->fallback) : NULL;
}

double option_number(const forge_option *table, const cJSON *object, const char *name) {
    const char *text = option_text(table, object, name);
    double number = NAN;
    return text && text_to_number(text, &number) ? number : NAN;
}

guint option_count(const forge_option *table, const cJSON *object, const char *name) {
    double number = option_number(table, object, name);
    return number >= 0 && number <= G_MAXINT ? (guint)number : 0;
}

gboolean option_flag(const forge_option *table, const cJSON *object, const char *name) {
    const char *text = option_text(table, object, name);
    return text && is_word(option_true_words, text);
}

GPtrArray *option_list(const forge_option *table, const cJSON *object, const char *name) {
    GPtrArray *list = g_ptr_array_new();
    const cJSON *value = json_get(object, name);
    const char *single = option_text(table, object, name);
    if (cJSON_IsArray(value)) {
        for (const cJSON *item = value->child; item; item = item->next)
            if (item->valuestring)
                g_ptr_array_add(list, item->valuestring);
    } else if (single) {
        g_ptr_array_add(list, (char *)single);
    }
    return list;
}
