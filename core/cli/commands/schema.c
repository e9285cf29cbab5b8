#include "base/error.h"
#include "base/list.h"
#include "frame/cli.h"
#include "frame/signals.h"
#include "suite/suite_schema.h"

enum { LOAD_SECONDS = 5 };

typedef struct {
    Host *host;
    const char *path;
} Source;

static char *write_part(void *user, GError **error) {
    const Source *source = user;
    const Plugin *plugin = plugin_load(source->host, source->path, error);
    g_autoptr(cJSON) part = plugin ? schema_of_plugin(plugin) : NULL;
    return part ? json_print(part, FALSE) : NULL;
}

/* Each is loaded in a child process, so that a broken one costs only its own part. */
static cJSON *read_plugins(Cli *cli, GError **error) {
    g_autoptr(cJSON) parts = cJSON_CreateArray();
    g_autoptr(GPtrArray) paths = plugin_files(cli->host);
    EACH (char, path, paths) {
        g_autoptr(GError) cause = NULL;
        Isolated job = {write_part, &(Source){cli->host, path}, path, .seconds = LOAD_SECONDS};
        g_autofree char *text = signals_isolate(cli->host, &job, &cause);
        if (!host_proceed(cli->host, error))
            return NULL;
        if (text)
            cJSON_AddItemToArray(parts, json_parse(text, path, NULL));
        else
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
    cJSON_Delete(cli->document);
    cli->document = suite ? schema_of_suite(plugins) : schema_of_config(plugins);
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
