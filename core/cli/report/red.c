#include "red.h"

#include "base/list.h"
#include "base/text.h"
#include "culprit.h"

enum { MOST_CHECKS = 8 };

void streak_extend(Streak *streak, const cJSON *run, const char *commit, gboolean failed) {
    if (!streak->newest)
        *streak = (Streak){.newest = run, .failing = failed, .closed = !failed, .until = commit};
    if (streak->closed)
        return;
    if (failed) {
        streak->failures++;
        streak->since = commit;
    } else if (*commit && g_str_equal(commit, streak->since)) {
        streak->wavers = TRUE;
    } else {
        streak->good = *commit ? commit : NULL;
        streak->closed = TRUE;
    }
}

gboolean streak_admits(const cJSON *run, const cJSON *other) {
    for (const char *const *key = ARGS("type", "machine", "variables"); *key; key++)
        if ((json_get(run, *key) || json_get(other, *key)) &&
            !cJSON_Compare(json_get(run, *key), json_get(other, *key), TRUE))
            return FALSE;
    return TRUE;
}

static void add_option(GPtrArray *words, const char *flag, char *value) {
    g_ptr_array_add(words, g_strdup(flag));
    g_ptr_array_add(words, value);
}

/* A bisect, or if no run was good, the run again. */
static char *next_step(const Session *session, const Streak *streak, const char *flag,
                       const char *test) {
    const cJSON *run = streak->newest, *variable = NULL;
    g_autoptr(GPtrArray) words = strings_new();
    if (streak->good) {
        add_option(words, "--good", g_strndup(streak->good, SHORT_ID));
        add_option(words, "--bad", g_strndup(streak->since, SHORT_ID));
    } else if (*streak->until) {
        add_option(words, "--commit", g_strndup(streak->until, SHORT_ID));
    }
    add_option(words, flag, g_strdup(test));
    if (json_text(run, "op", NULL))
        add_option(words, "--op", g_strdup(json_text(run, "op", NULL)));
    cJSON_ArrayForEach (variable, json_get(run, "variables")) {
        const char *name = variable->string, *value = variable->valuestring;
        if (name && value && g_strcmp0(value, json_text(session->config->vars, name, NULL)) != 0)
            add_option(words, "--arg", g_strconcat(name, "=", value, NULL));
    }
    return session_command(session, streak->good ? "bisect" : json_text(run, "kind", "test"),
                           strings_view(words));
}

void red_describe(const Bulletin *bulletin, const Streak *streak, const char *flag,
                  const char *test, cJSON *entry) {
    const cJSON *run = streak->newest;
    const char *op = json_text(run, "op", NULL);
    json_set_text(entry, "name", test);
    json_set_text(entry, "op", op);
    json_set_text(entry, "machine", json_text(run, "machine", NULL));
    json_set_text(entry, "time", json_text(run, "timestamp", NULL));
    bulletin_set_commit(bulletin, entry, "commit", streak->until);
    bulletin_set_commit(bulletin, entry, "bad", streak->since);
    bulletin_set_commit(bulletin, entry, "good", streak->good);
    cJSON_AddNumberToObject(entry, "failures", streak->failures);
    cJSON_AddBoolToObject(entry, "wavers", streak->wavers);
    if (!culprit_add(bulletin, &(Fault){run, test, op, TRUE, streak->good, streak->since}, entry)) {
        g_autofree char *command = next_step(bulletin->session, streak, flag, test);
        json_set_text(entry, "command", command);
    }
}

/* A pass of all operators speaks for each, but a pass of one does not speak for all. */
static gboolean speaks_for(const cJSON *run, const char *op) {
    const char *selector = json_text(run, "op", NULL);
    return g_strcmp0(selector, op) == 0 ||
           (record_succeeded(run) && (!selector || (op && json_get(json_get(run, "results"), op))));
}

static void add_failed_checks(const cJSON *run, cJSON *entry) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const cJSON *check = NULL;
    cJSON_ArrayForEach (check, json_get(run, "checks"))
        if (check->string && g_strcmp0(check->valuestring, "fail") == 0)
            g_ptr_array_add(names, check->string);
    g_autofree char *list = names->len ? text_list(names, MOST_CHECKS) : NULL;
    json_set_text(entry, "checks", list);
}

static void add_test(const Bulletin *bulletin, const Track *track, const Health *health,
                     cJSON *list) {
    Streak streak = {0};
    EACH (StoredRun, run, bulletin->timeline->runs->list)
        if (!streak.closed && run->commit->on_line && speaks_for(run->record, health->op) &&
            streak_admits(run->record, health->newest))
            streak_extend(&streak, run->record, run->commit->id, !record_succeeded(run->record));
    if (!streak.failing)
        return;
    cJSON *entry = json_append_object(list);
    red_describe(bulletin, &streak, "--type", track->type, entry);
    bulletin_set_cause(entry, "cause", json_text(streak.newest, "error", NULL));
    add_failed_checks(streak.newest, entry);
    bulletin_set_archive(entry, json_text(streak.newest, "archive", NULL));
    json_set_text(entry, "log", json_text(streak.newest, "log", NULL));
}

void red_add_tests(const Bulletin *bulletin) {
    cJSON *list = cJSON_AddArrayToObject(bulletin->document, "red_tests");
    EACH (Track, track, bulletin->timeline->tracks)
        /* A test that has left the config can never turn green. */
        if (config_test(bulletin->session->config, track->type, NULL))
            EACH (Health, health, track->healths)
                if (!record_succeeded(health->newest))
                    add_test(bulletin, track, health, list);
}
