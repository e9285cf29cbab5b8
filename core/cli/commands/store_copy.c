#include "base/error.h"
#include "base/text.h"
#include "config/document.h"
#include "config/keys.h"
#include "frame/session.h"
#include "store/copy.h"

/* Option tables read every scalar as text. */
static void spell_scalars(cJSON *node) {
    document_spell(node);
    for (cJSON *child = node->child; child; child = child->next)
        spell_scalars(child);
}

/* Gives an object with "type". No message quotes SPEC, which may hold a password. */
static cJSON *read_spec(const char *text, GError **error) {
    g_autoptr(cJSON) spec = strchr(text, '{') ? json_parse(text, "", NULL) : cJSON_CreateObject();
    if (!strpbrk(text, "{:="))
        json_set_text(spec, "type", text);
    if (!json_text(spec, "type", NULL)) {
        error_set(error, ERROR_USAGE,
                  "--to takes a store's name, or a JSON object such as "
                  "'{\"type\": \"postgres\", \"url\": \"postgresql://host/database\"}'");
        return NULL;
    }
    spell_scalars(spec);
    return g_steal_pointer(&spec);
}

static Store *open_target(Host *host, const cJSON *spec, GError **error) {
    const Plugin *plugin = plugin_find(host, KIND_STORE, json_text(spec, "type", ""), error);
    if (!plugin)
        return NULL;
    g_autoptr(Problems) problems = problems_new("--to");
    instance_check(host, plugin, spec, plugin_keys, problems, "");
    return problems_check(problems, error) ? store_new(host, plugin, spec) : NULL;
}

/* The checkout is not needed: a history can outlive it. */
static Store *open_source(Host *host, const Config *config, GError **error) {
    const PluginUse *use = &config->store;
    if (!config_check_plugin(config, host, KIND_STORE, use, error) ||
        !problems_check(config->problems, error))
        return NULL;
    return store_new(host, plugin_find(host, KIND_STORE, use->name, NULL), use->options);
}

static gboolean copy(Cli *cli, Store *from, Store *to, const char *repo, GError **error) {
    CopyCounts counts = {0};
    gboolean finished = store_copy(from, to, repo, &counts, error);
    cJSON *document = cli->document;
    cJSON_AddNumberToObject(document, "copied", counts.copied);
    cJSON_AddNumberToObject(document, "present", counts.present);
    cJSON_AddNumberToObject(document, "damaged", counts.damaged);
    cJSON_AddNumberToObject(document, "refused", counts.refused);
    cJSON_AddNumberToObject(document, "conflicting", counts.conflicting);
    if (!finished)
        return fail_within(
            error, "the copy stopped after %u records, and can be repeated: ", counts.copied);
    guint left = counts.damaged + counts.refused + counts.conflicting;
    screen_say(cli->screen, left ? SAY_INFO : SAY_GOOD,
               "%s: copied %u record%s from %s to %s; %u already there", repo, counts.copied,
               counts.copied == 1 ? "" : "s", json_text(document, "from", ""),
               json_text(document, "to", ""), counts.present);
    cJSON_AddBoolToObject(document, "success", !left);
    return !left || fail(error, ERROR_BROKEN,
                         "the copy is not whole: %u damaged, %u refused and %u conflicting, each "
                         "named above",
                         counts.damaged, counts.refused, counts.conflicting);
}

static gboolean run(Cli *cli, GError **error) {
    if (!cli_flag(cli, FLAG_TO))
        return fail(error, ERROR_USAGE, "--to is missing; usage: forge store copy REPO --to SPEC");
    g_autoptr(cJSON) spec = read_spec(cli_flag(cli, FLAG_TO), error);
    g_autoptr(Config) config = spec ? session_load(cli, cli_operand(cli, 0), error) : NULL;
    g_autoptr(Store) from = config ? open_source(cli->host, config, error) : NULL;
    g_autoptr(Store) to = from ? open_target(cli->host, spec, error) : NULL;
    if (!to)
        return FALSE;
    if (store_is_same(from, to))
        return fail(error, ERROR_USAGE,
                    "%s already uses that store; copy first, while its `store` names the old one",
                    config->file);
    json_set_text(cli->document, "repo", config->name);
    json_set_text(cli->document, "from", config->store.name);
    json_set_text(cli->document, "to", json_text(spec, "type", ""));
    return copy(cli, from, to, config->name, error);
}

const Command command_store_copy = {
    .name = "store copy",
    .operands = "REPO",
    .summary = "Copy all of a repository's records to another store",
    .examples =
        "store copy my_repo --to sqlite\n"
        "store copy my_repo --to '{\"type\": \"postgres\", \"url\": \"postgresql://db/lab\"}'",
    .flags = FLAGS(FLAG_TO),
    .run = run,
};
