#include "base/error.h"
#include "base/list.h"
#include "trends/history_view.h"

static void describe_shift(const Session *session, const Trend *trend, const LevelShift *shift,
                           cJSON *entry) {
    g_autofree char *command = chronicle_bisect_command(session, trend, shift);
    json_set_text(entry, "op", trend->op);
    json_set_text(entry, "commit", trend_point(trend, shift->at)->commit->id);
    cJSON_AddNumberToObject(entry, "change_percent", shift->percent);
    json_set_text(entry, "verdict", verdict_name(shift->verdict));
    cJSON_AddNumberToObject(entry, "before", shift->before);
    cJSON_AddNumberToObject(entry, "after", shift->after);
    json_set_text(entry, "unit", trend->unit);
    json_set_text(entry, "type", trend->track->type);
    json_set_text(entry, "machine", trend->track->machine);
    json_set_text(entry, "good", trend_point(trend, shift->good)->commit->id);
    json_set_text(entry, "bad", trend_point(trend, shift->bad)->commit->id);
    json_set_text(entry, "bisect", command);
}

static void describe(const Session *session, const Timeline *timeline, cJSON *document) {
    cJSON *records = cJSON_AddArrayToObject(document, "records");
    EACH (cJSON, record, timeline->records)
        cJSON_AddItemToArray(records, cJSON_Duplicate(record, TRUE));
    cJSON *changes = cJSON_AddArrayToObject(document, "changes");
    EACH (Track, track, timeline->tracks)
        EACH (Trend, trend, track->trends)
            for (guint i = 0; i < trend->shifts->len; i++)
                describe_shift(session, trend, trend_shift(trend, i), json_append_object(changes));
    cJSON *left_out = cJSON_AddObjectToObject(document, "left_out");
    cJSON_AddNumberToObject(left_out, "dirty", timeline->runs->dirty);
    cJSON_AddNumberToObject(left_out, "other_commits", timeline->runs->astray);
    cJSON_AddBoolToObject(left_out, "older", timeline->runs->cut);
    cJSON_AddBoolToObject(left_out, "shallow", timeline->runs->shallow);
}

static gboolean run(Cli *cli, GError **error) {
    if (cli_flag(cli, FLAG_CSV) && cli_flag(cli, FLAG_JSON))
        return fail(error, ERROR_USAGE, "give --csv or --json, not both");
    if (cli_flag(cli, FLAG_CSV))
        cli->screen->out = stderr;
    g_autoptr(Session) session = session_open(cli, FALSE, error);
    g_autoptr(Timeline) timeline = session ? chronicle_read(session, error) : NULL;
    if (!timeline)
        return FALSE;
    if (cli_flag(cli, FLAG_JSON))
        describe(session, timeline, cli->document);
    else if (cli_flag(cli, FLAG_CSV))
        view_history_csv(timeline);
    else
        view_history(session, timeline);
    if (cli_flag(cli, FLAG_CSV))
        view_left_out(session, timeline->runs);
    return TRUE;
}

const Command command_history = {
    .name = "history",
    .operands = "REPO [REV]",
    .summary = "Show stored results along the commits, and where they changed",
    .examples = "history my_repo\nhistory my_repo -t perf --op 'matmul*'\n"
                "history my_repo origin/main --limit 0 --csv > results.csv",
    .flags = FLAGS(HISTORY_FLAGS, FLAG_CSV),
    .run = run,
};
