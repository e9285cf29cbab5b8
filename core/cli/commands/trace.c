#include "host/trace.h"

#include "base/error.h"
#include "frame/cli.h"
#include "frame/table.h"

static gboolean run(Cli *cli, GError **error) {
    const char *id = cli_operand(cli, 0);
    cJSON *notes = trace_read(cli->host, id, error);
    if (!notes)
        return FALSE;
    json_set_text(cli->document, "correlation_id", id);
    cJSON *labels = cJSON_AddObjectToObject(cli->document, "labels");
    json_set(cli->document, "entries", notes);
    g_autoptr(Table) table = table_new("Time|Kind|Repository|What|Where");
    const cJSON *label = NULL;
    for (cJSON *note = notes->child; note; note = note->next) {
        const char *path = json_text(note, "path", NULL);
        gboolean gone = path && !file_exists(path);
        cJSON_AddBoolToObject(note, "gone", gone);
        cJSON_ArrayForEach (label, json_get(note, "labels"))
            json_set_text(labels, label->string, label->valuestring);
        table_add(table, "%.19s", json_text(note, "timestamp", ""));
        table_add(table, "%s", json_text(note, "kind", ""));
        table_add(table, "%s", json_text(note, "repo", ""));
        table_add(table, "%s", json_text(note, "summary", ""));
        table_add(table, "%s%s", path ? path : json_text(note, "id", ""), gone ? " (gone)" : "");
    }
    cJSON_ArrayForEach (label, labels)
        screen_say(cli->screen, SAY_INFO, "%s = %s", label->string, label->valuestring);
    table_print(table, cli->screen);
    return notes->child || fail(error, ERROR_USAGE, "nothing in %s has the correlation id '%s'",
                                cli->host->home, id);
}

const Command command_trace = {
    .name = "trace",
    .operands = "ID",
    .summary = "List the logs, records and archives of a correlation id",
    .examples = "trace run-5f2c81d09a3e\ntrace pipeline-1234 --json",
    .run = run,
};
