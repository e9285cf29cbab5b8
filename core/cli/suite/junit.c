#include "junit.h"

#include "base/list.h"
#include "base/mask.h"

/* XML 1.0 cannot hold most control characters, even escaped. */
static void append_text(GString *xml, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) legal = g_string_new(NULL);
    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        gunichar character = g_utf8_get_char(c);
        gboolean allowed = (character >= ' ' && character != 0xFFFE && character != 0xFFFF) ||
                           character == '\n' || character == '\t';
        g_string_append_unichar(legal, allowed ? character : '?');
    }
    g_autofree char *escaped = g_markup_escape_text(legal->str, -1);
    g_string_append(xml, escaped);
}

static void append_attribute(GString *xml, const char *name, const char *value) {
    g_string_append_printf(xml, " %s=\"", name);
    append_text(xml, value);
    g_string_append_c(xml, '"');
}

static void append_case(GString *xml, const Outcome *outcome, Standing standing) {
    g_string_append(xml, "    <testcase");
    append_attribute(xml, "classname", outcome->item->definition->suite);
    append_attribute(xml, "name", outcome->item->id);
    g_string_append_printf(xml, " time=\"%.3f\"%s>\n", outcome->seconds,
                           standing == STANDING_PASSED ? "/" : "");
    if (standing == STANDING_PASSED)
        return;
    g_autofree char *message = g_strconcat(standing == STANDING_KNOWN_FLAKE ? "known flake: "
                                           : outcome->passed ? "passed on a retry, after: "
                                                             : "",
                                           outcome->failed_expect, NULL);
    g_autofree char *text = g_strdup_printf("%s\nAttempts: %u\n%s\nArchive: %s", message,
                                            outcome->attempts, outcome->detail, outcome->folder);
    if (standing == STANDING_KNOWN_FLAKE) {
        append_attribute(g_string_append(xml, "      <skipped"), "message", message);
        g_string_append(xml, "/>\n");
    }
    const char *element = standing >= STANDING_FAILED ? "failure" : "system-out";
    g_string_append_printf(xml, "      <%s", element);
    if (standing >= STANDING_FAILED) {
        append_attribute(xml, "message", message);
        append_attribute(xml, "type", standing == STANDING_CRITICAL ? "critical" : "failure");
    }
    append_text(g_string_append_c(xml, '>'), text);
    g_string_append_printf(xml, "</%s>\n    </testcase>\n", element);
}

static void append_suite(GString *xml, const Judgement *judgement, const char *suite,
                         const cJSON *record) {
    g_autoptr(GString) cases = g_string_new(NULL);
    guint counts[STANDING_COUNT] = {0}, total = 0;
    double seconds = 0;
    for (guint i = 0; i < judgement->outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(judgement->outcomes, Outcome, i);
        if (!g_str_equal(outcome->item->definition->suite, suite))
            continue;
        Standing standing = judgement_standing(judgement, outcome);
        counts[standing]++;
        total++;
        seconds += outcome->seconds;
        append_case(cases, outcome, standing);
    }
    append_attribute(g_string_append(xml, "  <testsuite"), "name", suite);
    g_string_append_printf(xml,
                           " tests=\"%u\" failures=\"%u\" errors=\"0\" skipped=\"%u\" "
                           "time=\"%.3f\" timestamp=\"%.19s\">\n"
                           "    <properties>\n      <property name=\"correlation_id\"",
                           total, counts[STANDING_FAILED] + counts[STANDING_CRITICAL],
                           counts[STANDING_KNOWN_FLAKE], seconds,
                           json_text(record, "timestamp", ""));
    append_attribute(xml, "value", json_text(record, "correlation_id", ""));
    g_string_append_printf(xml, "/>\n    </properties>\n%s  </testsuite>\n", cases->str);
}

void junit_add(Junit *junit, const Judgement *judgement, const cJSON *record) {
    junit->suites = junit->suites ? junit->suites : g_string_new(NULL);
    junit->tests += judgement->outcomes->len;
    junit->failures +=
        judgement->ids[STANDING_FAILED]->len + judgement->ids[STANDING_CRITICAL]->len;
    g_autoptr(GPtrArray) suites = g_ptr_array_new();
    for (guint i = 0; i < judgement->outcomes->len; i++) {
        const char *suite = g_array_index(judgement->outcomes, Outcome, i).item->definition->suite;
        if (!strings_contain(suites, suite)) {
            g_ptr_array_add(suites, (char *)suite);
            append_suite(junit->suites, judgement, suite, record);
        }
    }
}

gboolean junit_write(const Junit *junit, const char *path, const char *name, const char *trouble,
                     GError **error) {
    guint errors = trouble && !junit->failures ? 1 : 0;
    g_autoptr(GString) xml =
        g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    append_attribute(xml, "name", name);
    g_string_append_printf(xml, " tests=\"%u\" failures=\"%u\" errors=\"%u\">\n%s",
                           junit->tests + errors, junit->failures, errors,
                           junit->suites ? junit->suites->str : "");
    if (errors) {
        g_autofree char *masked = mask_text(trouble);
        g_string_append(xml,
                        "  <testsuite name=\"forge\" tests=\"1\" failures=\"0\" errors=\"1\">\n"
                        "    <testcase classname=\"forge\" name=\"run\">\n      <error");
        append_attribute(xml, "message", masked);
        g_string_append(xml, "/>\n    </testcase>\n  </testsuite>\n");
    }
    g_string_append(xml, "</testsuites>\n");
    /* A CI server reads it, perhaps as another user, so it is not private as forge's state is. */
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    return g_file_set_contents(path, xml->str, (gssize)xml->len, error);
}

void junit_clear(Junit *junit) {
    if (junit->suites)
        g_string_free(junit->suites, TRUE);
}
