#include "marks.h"

#include "bulletin.h"

void marks_visit(const cJSON *run, MarkVisitor visit, void *user) {
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, json_get(run, "failed"))
        visit(user, json_text(item, "test_case_id", ""),
              (char)(json_is_true(item, "critical") ? MARK_CRITICAL
                     : json_is_true(item, "pass")   ? MARK_RETRIED
                                                    : MARK_FAILED),
              item);
    cJSON_ArrayForEach (item, json_get(run, "known_flakes"))
        if (item->valuestring)
            visit(user, item->valuestring, MARK_KNOWN_FLAKE, NULL);
    cJSON_ArrayForEach (item, json_get(run, "passed"))
        if (item->valuestring)
            visit(user, item->valuestring, MARK_PASSED, NULL);
}

void marks_explain(const cJSON *failure, cJSON *entry) {
    const char *artifacts = json_text(failure, "artifact_dir", NULL);
    g_autofree char *folder = artifacts ? g_path_get_dirname(artifacts) : NULL;
    json_set_text(entry, "name", json_text(failure, "test_case_id", ""));
    json_set_text(entry, "suite", json_text(failure, "suite", NULL));
    cJSON_AddBoolToObject(entry, "critical", json_is_true(failure, "critical"));
    cJSON_AddNumberToObject(entry, "attempts", json_number(failure, "attempts", 1));
    /* The record names a key of `expect` bare, and "exit_code 0" would read as what happened. */
    const char *unmet = json_text(failure, "failed_expect", "");
    gboolean bare = g_regex_match_simple("^(exit_code|std(out|err)_|file_exists|metrics)", unmet,
                                         G_REGEX_RAW, 0);
    g_autofree char *cause = g_strconcat(bare ? "expected " : "", unmet, NULL);
    bulletin_set_cause(entry, "cause", cause);
    bulletin_set_archive(entry, folder);
}
