#include "culprit.h"

#include "base/list.h"
#include "base/text.h"

#include <math.h>

enum { MOST_OPS = 8 };

gboolean bisect_is_pass_fail(const Bulletin *bulletin, const cJSON *bisect) {
    const Task *test = config_test(bulletin->session->config, json_text(bisect, "type", ""), NULL);
    const cJSON *probe = NULL;
    if (test && task_is_measured(test))
        cJSON_ArrayForEach (probe, json_get(bisect, "probes"))
            if (g_str_equal(json_text(probe, "commit", ""), json_text(bisect, "bad", "")) &&
                !json_is_true(probe, "judged") && cJSON_GetArraySize(json_get(probe, "results")))
                return FALSE;
    return TRUE;
}

static gboolean is_about(const Bulletin *bulletin, const cJSON *bisect, const Fault *fault) {
    if (!g_str_equal(json_text(bisect, "case", json_text(bisect, "type", "")), fault->test) ||
        bisect_is_pass_fail(bulletin, bisect) != fault->pass_fail)
        return FALSE;
    Likeness likeness = {.machine = json_text(bisect, "machine", ""),
                         .variables = json_get(bisect, "variables")};
    g_autofree char *objection = baseline_objection(&likeness, fault->run, FALSE);
    /* Without a good run, a search that ended before the fault was seen may be of an older one. */
    return !objection &&
           (fault->good || commits_between(bulletin->commits, json_text(bisect, "good", ""),
                                           json_text(bisect, "bad", ""), fault->bad));
}

static gboolean blames(const cJSON *culprit, const char *op) {
    const cJSON *name = NULL;
    cJSON_ArrayForEach (name, json_get(culprit, "ops"))
        if (g_strcmp0(name->valuestring, op) == 0)
            return TRUE;
    return !op;
}

static const cJSON *find(const Bulletin *bulletin, const cJSON *bisect, const Fault *fault) {
    const char *good = fault->good ? fault->good : json_text(bisect, "good", "");
    const cJSON *culprit = NULL;
    if (is_about(bulletin, bisect, fault))
        cJSON_ArrayForEach (culprit, json_get(bisect, "culprits"))
            if (blames(culprit, fault->op) && commits_between(bulletin->commits, good, fault->bad,
                                                              json_text(culprit, "commit", "")))
                return culprit;
    return NULL;
}

static gboolean was_in_vain(const Bulletin *bulletin, const cJSON *bisect, const Fault *fault) {
    const char *op = json_text(bisect, "op", NULL);
    return !record_succeeded(bisect) &&
           g_strcmp0(json_text(bisect, "good", ""), fault->good) == 0 &&
           g_str_equal(json_text(bisect, "bad", ""), fault->bad) &&
           (!op || g_strcmp0(op, fault->op) == 0) && is_about(bulletin, bisect, fault);
}

static cJSON *add_pin(const Bulletin *bulletin, guint number, const cJSON *culprit, cJSON *entry) {
    cJSON *pin = cJSON_AddObjectToObject(entry, "culprit");
    bulletin_set_commit(bulletin, pin, "commit", json_text(culprit, "commit", ""));
    cJSON_AddNumberToObject(pin, "bisect", number);
    cJSON_AddNumberToObject(pin, "confidence", json_number(culprit, "confidence", NAN));
    return pin;
}

gboolean culprit_add(const Bulletin *bulletin, const Fault *fault, cJSON *entry) {
    for (guint i = 0; i < bulletin->bisects->len; i++) {
        const cJSON *bisect = bulletin->bisects->pdata[i];
        const cJSON *culprit = find(bulletin, bisect, fault);
        if (!culprit)
            continue;
        json_set_text(add_pin(bulletin, i, culprit, entry), "op",
                      fault->op ? NULL : json_text(bisect, "op", NULL));
        return TRUE;
    }
    for (guint i = 0; i < bulletin->bisects->len && !json_get(entry, "searched"); i++)
        if (was_in_vain(bulletin, bulletin->bisects->pdata[i], fault))
            cJSON_AddNumberToObject(entry, "searched", i);
    return FALSE;
}

static gboolean is_listed(const cJSON *document, const cJSON *commit) {
    const cJSON *entry = NULL;
    for (const char *const *list = ARGS("regressions", "red_tests", "red_cases", "findings"); *list;
         list++)
        cJSON_ArrayForEach (entry, json_get(document, *list))
            if (cJSON_Compare(json_get(json_get(entry, "culprit"), "commit"), commit, TRUE))
                return TRUE;
    return FALSE;
}

static cJSON *describe_finding(const Bulletin *bulletin, guint number, const cJSON *culprit) {
    const cJSON *bisect = bulletin->bisects->pdata[number], *name = NULL;
    g_autoptr(GPtrArray) ops = g_ptr_array_new();
    cJSON_ArrayForEach (name, json_get(culprit, "ops"))
        if (name->valuestring && !bisect_is_pass_fail(bulletin, bisect))
            g_ptr_array_add(ops, name->valuestring);
    g_autofree char *list = ops->len ? text_list(ops, MOST_OPS) : NULL;
    cJSON *entry = cJSON_CreateObject();
    json_set_text(entry, "name", json_text(bisect, "case", json_text(bisect, "type", "")));
    json_set_text(entry, "op", list ? list : json_text(bisect, "op", NULL));
    json_set_text(entry, "machine", json_text(bisect, "machine", NULL));
    add_pin(bulletin, number, culprit, entry);
    return entry;
}

void culprit_add_findings(const Bulletin *bulletin) {
    cJSON *list = cJSON_AddArrayToObject(bulletin->document, "findings");
    for (guint i = 0; bulletin->head && i < bulletin->bisects->len; i++) {
        const cJSON *bisect = bulletin->bisects->pdata[i], *culprit = NULL;
        if (!g_str_equal(json_text(bisect, "bad", ""), bulletin->head))
            continue;
        cJSON_ArrayForEach (culprit, json_get(bisect, "culprits")) {
            g_autoptr(cJSON) entry = describe_finding(bulletin, i, culprit);
            if (!is_listed(bulletin->document, json_get(json_get(entry, "culprit"), "commit")))
                cJSON_AddItemToArray(list, g_steal_pointer(&entry));
        }
    }
}
