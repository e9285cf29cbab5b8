#include "host/plugin.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "frame/cli.h"
#include "frame/isolate.h"
#include "frame/table.h"
#include "host/options.h"
#include "results/extract.h"

static void describe_options(cJSON *list, const forge_option *option) {
    for (; option->name; option++) {
        cJSON *item = json_append_object(list);
        json_set_text(item, "name", option->name);
        json_set_text(item, "type", option_type_name(option->type));
        cJSON_AddBoolToObject(item, "required", option->required);
        json_set_text(item, "default", option->fallback);
        json_set_text(item, "choices", extractor_option_is_files(option) ? NULL : option->choices);
        json_set_text(item, "help", option->help);
    }
}

static cJSON *describe(const Plugin *plugin) {
    cJSON *item = cJSON_CreateObject();
    g_autofree char *abi =
        g_strdup_printf("%u.%u", plugin->entry.abi_major, plugin->entry.abi_minor);
    json_set_text(item, "kind", plugin_kind_name(plugin->kind));
    json_set_text(item, "name", plugin->entry.name);
    json_set_text(item, "version", plugin->entry.version);
    json_set_text(item, "abi", abi);
    json_set_text(item, "path", plugin->path);
    json_set_text(item, "summary", plugin->entry.summary);
    describe_options(cJSON_AddArrayToObject(item, "options"), plugin->options);
    return item;
}

static gboolean list(Cli *cli, GError **error) {
    cJSON *plugins = cJSON_AddArrayToObject(cli->document, "plugins");
    cJSON *broken = cJSON_AddArrayToObject(cli->document, "broken");
    g_autoptr(Table) table = table_new("Kind|Name|Version|ABI|Summary");
    g_autoptr(GPtrArray) paths = plugin_files(cli->host);
    EACH (char, path, paths) {
        g_autoptr(GError) cause = NULL;
        cJSON *item = isolate_plugin(cli->host, path, describe, &cause);
        if (!item && !host_proceed(cli->host, error))
            return FALSE;
        if (!item) {
            screen_say(cli->screen, SAY_WARNING, "%s", cause->message);
            item = json_append_object(broken);
            json_set_text(item, "path", path);
            json_set_text(item, "error", cause->message);
            continue;
        }
        cJSON_AddItemToArray(plugins, item);
        static const char *const keys[] = {"kind", "name", "version", "abi", "summary"};
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            table_add(table, "%s", json_text(item, keys[i], ""));
    }
    table_print(table, cli->screen);
    return TRUE;
}

static void print_options(Screen *screen, const char *title, const cJSON *options) {
    screen_say(screen, SAY_INFO, "\n%s%s", title, options->child ? "" : " none");
    g_autoptr(Table) table = table_new("Option|Value|Default|Meaning");
    for (const cJSON *option = options->child; option; option = option->next) {
        table_add(table, "%s", json_text(option, "name", ""));
        table_add(table, "%s", json_text(option, "choices", json_text(option, "type", "")));
        table_add(table, "%s",
                  json_is_true(option, "required") ? "(required)"
                                                   : json_text(option, "default", ""));
        table_add(table, "%s", json_text(option, "help", ""));
    }
    table_print(table, screen);
}

static void print_plugin(Screen *screen, const cJSON *item) {
    const char *kind = json_text(item, "kind", "");
    screen_say(screen, SAY_HEADING, "%s %s %s (ABI %s)", kind, json_text(item, "name", ""),
               json_text(item, "version", ""), json_text(item, "abi", ""));
    screen_say(screen, SAY_INFO, "%s\n%s", json_text(item, "summary", ""),
               json_text(item, "path", ""));
    print_options(screen, "Options:", json_get(item, "options"));
    if (plugin_kind_named(kind) == KIND_EXTRACTOR) {
        g_autoptr(cJSON) common = cJSON_CreateArray();
        describe_options(common, result_keys);
        print_options(screen, "Options of every extractor:", common);
    }
    screen_say(screen, SAY_INFO, "%s", "");
}

static gboolean show(Cli *cli, GError **error) {
    const char *wanted = cli_operand(cli, 0);
    cJSON *plugins = cJSON_AddArrayToObject(cli->document, "plugins");
    g_autoptr(GPtrArray) paths = plugin_files(cli->host);
    EACH (char, path, paths) {
        g_autofree char *stem = g_path_get_basename(path);
        stem[strlen(stem) - strlen(".so")] = '\0';
        const char *name = strchr(stem, '-') ? strchr(stem, '-') + 1 : stem;
        if (!g_str_equal(wanted, name) && !g_str_equal(wanted, stem))
            continue;
        cJSON *item = isolate_plugin(cli->host, path, describe, error);
        if (!item)
            return FALSE;
        cJSON_AddItemToArray(plugins, item);
        print_plugin(cli->screen, item);
    }
    if (plugins->child)
        return TRUE;
    g_autoptr(GPtrArray) names = plugin_names(cli->host, KIND_COUNT);
    g_autofree char *offer = text_offer(wanted, "installed", names);
    return fail(error, ERROR_USAGE, "unknown plugin '%s'%s", wanted, offer);
}

const Command command_plugin_list = {
    .name = "plugin list",
    .operands = "",
    .summary = "List the plugins on the search path",
    .examples = "plugin list\nplugin list --json",
    .run = list,
};

const Command command_plugin_show = {
    .name = "plugin show",
    .operands = "NAME",
    .summary = "Show a plugin and its options",
    .examples = "plugin show csv\nplugin show store-json",
    .run = show,
};
