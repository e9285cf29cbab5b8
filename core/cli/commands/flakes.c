#include "base/list.h"
#include "frame/table.h"
#include "suite/history.h"
#include "suite/suite.h"

#include <string.h>

typedef struct {
    const char *action; /* "join", "leave" or NULL. */
    const char *why;
} Advice;

/* One stretch of failures is a break, and perhaps its fix, and not a flake. */
static gboolean comes_and_goes(const char *runs) {
    const char *recovery = strstr(runs, "F.");
    return recovery && strchr(recovery + 1, 'F');
}

static Advice advise(const Case *item, const History *history, const Policy *policy) {
    const char *class = history_class(history, item, policy);
    gboolean listed = case_is_allowed_flake(item, policy);
    if (item->definition->critical)
        return listed ? (Advice){"leave", "the list cannot excuse a critical case"}
                      : (Advice){NULL, ""};
    if (g_str_equal(class, "too_new"))
        return (Advice){NULL, ""};
    if (!listed)
        return comes_and_goes(history->runs->str) ? (Advice){"join", "it fails now and then"}
                                                  : (Advice){NULL, ""};
    if (g_str_equal(class, "stable"))
        return (Advice){"leave", "it no longer fails"};
    if (history_failure_rate(history) == 1)
        return (Advice){"leave", "it always fails, so it is broken"};
    return (Advice){NULL, g_str_equal(class, "quarantine") ? "fix it: it fails too often" : ""};
}

static void add_case(cJSON *document, Table *table, const Case *item, const History *history,
                     const Policy *policy) {
    Advice advice = advise(item, history, policy);
    g_autofree char *recent = g_strreverse(g_strdup(history->runs->str));
    cJSON *entry = json_append_object(json_get(document, "cases"));
    json_set_text(entry, "test_case_id", item->id);
    json_set_text(entry, "classification", history_class(history, item, policy));
    cJSON_AddNumberToObject(entry, "failure_rate", history_failure_rate(history));
    cJSON_AddNumberToObject(entry, "runs", (double)history->runs->len);
    json_set_text(entry, "recent", recent);
    cJSON_AddBoolToObject(entry, "allow_flake", case_is_allowed_flake(item, policy));
    if (advice.action)
        cJSON_AddItemToArray(json_get(document, advice.action), cJSON_CreateString(item->id));
    table_add(table, "%s", item->id);
    table_add(table, "%s", history_class(history, item, policy));
    table_add(table, "%.0f%%", 100 * history_failure_rate(history));
    table_add(table, "%s", recent);
    table_add(table, "%s%s%s", advice.action ? advice.action : "",
              advice.action ? " allow_flake: " : "", advice.why);
    table_tone(table, *advice.why ? SAY_HEADING : SAY_INFO);
}

static gboolean names_a_case(const Cases *cases, const char *pattern) {
    EACH (Case, item, cases->cases)
        if (case_is_named(item, pattern))
            return TRUE;
    return FALSE;
}

static gboolean run(Cli *cli, GError **error) {
    g_autoptr(Session) session = session_open(cli, FALSE, error);
    g_autoptr(Cases) cases = session ? suite_load(session->engine, TRUE, error) : NULL;
    if (!cases || !session_need_store(session, error) ||
        !cases_report(cases, session->config, error))
        return FALSE;
    const Policy *policy = &session->config->policy;
    g_autoptr(GHashTable) histories =
        history_read(session->store, session->config, cases->cases, policy->flake_window, error);
    if (*error)
        return FALSE;
    cJSON_AddArrayToObject(cli->document, "cases");
    cJSON_AddArrayToObject(cli->document, "join");
    cJSON *leave = cJSON_AddArrayToObject(cli->document, "leave");
    g_autoptr(Table) table = table_new("Case|Class|>Fails|Runs, oldest first|Advice");
    EACH (Case, item, cases->cases)
        add_case(cli->document, table, item, g_hash_table_lookup(histories, item->id), policy);
    table_print(table, cli->screen);
    EACH (char, pattern, policy->allow_flake)
        if (!names_a_case(cases, pattern)) {
            cJSON_AddItemToArray(leave, cJSON_CreateString(pattern));
            screen_say(cli->screen, SAY_HEADING,
                       "'%s' should leave allow_flake: there is no such case", pattern);
        }
    return TRUE;
}

const Command command_flakes = {
    .name = "flakes",
    .operands = "REPO",
    .summary = "Show each case's class and recent runs, and what should join or leave allow_flake",
    .examples = "flakes my_repo\nflakes my_repo --json",
    .run = run,
};
