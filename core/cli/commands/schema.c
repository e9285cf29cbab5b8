#include "base/error.h"
#include "base/list.h"
#include "frame/cli.h"
#include "frame/isolate.h"
#include "suite/suite_schema.h"

/* Each is loaded in a child process, so that a broken one costs only its own part. */
static cJSON *read_plugins(Cli *cli, GError **error) {
    g_autoptr(cJSON) parts = cJSON_CreateArray();
    g_autoptr(GPtrArray) paths = plugin_files(cli->host);
    EACH (char, path, paths) {
        g_autoptr(GError) cause = NULL;
        cJSON *part = isolate_plugin(cli->host, path, schema_of_plugin, &cause);
        cJSON_AddItemToArray(parts, part);
        if (!host_proceed(cli->host, error))
            return NULL;
        if (!part)
            screen_say(cli->screen, SAY_WARNING, "%s; its options are left out", cause->message);
    }
    return g_steal_pointer(&parts);
}

static gboolean run(Cli *cli, GError **error) {
    const char *kind = cli_operand(cli, 0) ? cli_operand(cli, 0) : "config";
    gboolean suite = g_str_equal(kind, "suite");
    if (!suite && !g_str_equal(kind, "config"))
        return fail(error, ERROR_USAGE, "there is no schema of '%s', only of config and suite",
                    kind);
    g_autoptr(cJSON) plugins = read_plugins(cli, error);
    if (!plugins)
        return FALSE;
    cli_set_document(cli, suite ? schema_of_suite(plugins) : schema_of_config(plugins));
    g_autofree char *json = json_print(cli->document, TRUE);
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    cli_write(cli, text);
    return TRUE;
}

const Command command_schema = {
    .name = "schema",
    .operands = "[FORMAT]",
    .summary = "Print the JSON Schema of a config (the default) or a suite, for editors",
    .examples = "schema > ~/.forge/config.schema.json\nschema suite > suite.schema.json",
    .run = run,
};
