#include "red.h"

#include "base/list.h"
#include "base/text.h"
#include "culprit.h"

enum { MOST_CHECKS = 8 };

void red_describe(const Bulletin *bulletin, const Streak *streak, Flag flag, const char *test,
                  cJSON *entry) {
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
        g_autofree char *command = chronicle_next_step(bulletin->session, streak, flag, test);
        json_set_text(entry, "command", command);
    }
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
                     const cJSON *shown, cJSON *list) {
    Streak streak = streak_of_test(track, health);
    if (!streak.failing)
        return;
    cJSON *entry = json_append_object(list);
    red_describe(bulletin, &streak, FLAG_TYPE, track->type, entry);
    json_set(entry, "variables", cJSON_Duplicate(json_get(shown, "variables"), TRUE));
    bulletin_set_cause(entry, "cause", json_text(streak.newest, "error", NULL));
    add_failed_checks(streak.newest, entry);
    bulletin_set_archive(entry, json_text(streak.newest, "archive", NULL));
    json_set_text(entry, "log", json_text(streak.newest, "log", NULL));
}

void red_add_tests(const Bulletin *bulletin) {
    cJSON *list = cJSON_AddArrayToObject(bulletin->document, "red_tests");
    const cJSON *shown = json_get(bulletin->document, "tracks")->child;
    EACH (Track, track, bulletin->timeline->tracks) {
        /* A test that has left the config can never turn green. */
        if (!track->fate && config_test(bulletin->session->config, track->type, NULL))
            EACH (Health, health, track->healths)
                if (!record_succeeded(health->newest))
                    add_test(bulletin, track, health, shown, list);
        shown = shown->next;
    }
}
