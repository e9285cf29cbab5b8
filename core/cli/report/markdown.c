/* Users' text stands only in code spans and fences, where GitHub renders no markup, link, mention
 * or reference. */
#include "base/list.h"
#include "render.h"

#include <math.h>
#include <string.h>

enum { MOST_ROWS = 10, LONGEST_SPAN = 160 };

typedef struct {
    const cJSON *document;
    GString *out;
    GString *commands;
    GHashTable *listed; /* One search may serve many operators. */
} Writer;

static size_t longest_backticks(const char *text) {
    size_t longest = 0;
    for (; (text = strchr(text, '`')); text += strspn(text, "`"))
        longest = MAX(longest, strspn(text, "`"));
    return longest;
}

/* Controls would end a table's row, or steer a terminal. */
static void add_printable(GString *out, const char *text, const char *end) {
    for (const char *c = text; c < end; c = g_utf8_next_char(c))
        g_string_append_unichar(out,
                                g_unichar_iscntrl(g_utf8_get_char(c)) ? ' ' : g_utf8_get_char(c));
}

static void add_code(GString *out, const char *text, gboolean in_table) {
    gboolean cut = g_utf8_strlen(text, -1) > LONGEST_SPAN;
    g_autoptr(GString) inner = g_string_new(*text ? "" : " ");
    add_printable(inner, text,
                  cut ? g_utf8_offset_to_pointer(text, LONGEST_SPAN) : strchr(text, 0));
    if (in_table)
        g_string_replace(inner, "|", "\\|", 0);
    g_autofree char *fence = g_strnfill(longest_backticks(inner->str) + 1, '`');
    const char *pad = fence[1] || strchr(" \\", inner->str[inner->len - 1]) ? " " : "";
    g_string_append_printf(out, "%s%s%s%s%s%s", fence, pad, inner->str, cut ? "…" : "", pad, fence);
}

/* Adds `markup` and then the text, unless that is NULL or empty. */
static void add_text(Writer *writer, const char *markup, const char *text) {
    if (text && *text)
        add_code(g_string_append(writer->out, markup), text, TRUE);
}

static const cJSON *item_at(const cJSON *owner, const char *list, const cJSON *entry,
                            const char *key) {
    return cJSON_GetArrayItem(json_get(owner, list), (int)json_number(entry, key, -1));
}

/* Field 0 is its id, and 1 its subject. */
static const char *commit_field(const Writer *writer, const cJSON *entry, const char *key,
                                int field) {
    return cJSON_GetStringValue(
        cJSON_GetArrayItem(item_at(writer->document, "commits", entry, key), field));
}

/* The last cell of a row, and the row's command. */
static void add_origin(Writer *writer, const cJSON *entry) {
    const cJSON *culprit = json_get(entry, "culprit");
    if (culprit) {
        add_text(writer, " | **Culprit** ", commit_field(writer, culprit, "commit", 0));
        add_text(writer, " ", commit_field(writer, culprit, "commit", 1));
        add_text(writer, " for ", json_text(culprit, "op", NULL));
    } else if (json_get(entry, "good")) {
        add_text(writer, " | After ", commit_field(writer, entry, "good", 0));
        add_text(writer, ", by ", commit_field(writer, entry, "bad", 0));
    } else {
        g_string_append(writer->out, " | No stored run passed before");
    }
    add_text(writer, "; a bisect ended with ",
             json_text(item_at(writer->document, "bisects", entry, "searched"), "outcome", NULL));
    g_string_append(writer->out, " |\n");
    const char *command = json_text(entry, "command", NULL);
    if (command && g_hash_table_add(writer->listed, (char *)command)) {
        add_printable(writer->commands, command, strchr(command, 0));
        g_string_append_c(writer->commands, '\n');
    }
}

static void add_variables(Writer *writer, const cJSON *owner) {
    const cJSON *variable = NULL;
    cJSON_ArrayForEach (variable, json_get(owner, "variables"))
        add_text(writer, " ", variable->valuestring);
}

static void add_regression(Writer *writer, const cJSON *entry) {
    const cJSON *trend = item_at(writer->document, "trends", entry, "trend");
    const cJSON *track = item_at(writer->document, "tracks", trend, "track");
    const cJSON *shift = item_at(trend, "shifts", entry, "shift");
    g_string_append(writer->out, "|");
    add_text(writer, " ", json_text(trend, "op", ""));
    add_text(writer, " | ", json_text(track, "type", ""));
    add_text(writer, " on ", json_text(track, "machine", ""));
    add_variables(writer, track);
    double percent = json_number(shift, "percent", NAN);
    g_string_append(writer->out, " | ");
    if (isfinite(percent))
        g_string_append_printf(writer->out, "**%+.1f%%** ", percent);
    g_string_append_printf(writer->out, "%.5g → %.5g", json_number(shift, "before", NAN),
                           json_number(shift, "after", NAN));
    add_text(writer, " ", json_text(trend, "unit", ""));
    add_origin(writer, entry);
}

static void add_subject(Writer *writer, const cJSON *entry) {
    g_string_append(writer->out, "|");
    add_text(writer, " ", json_text(entry, "name", ""));
    add_text(writer, " for ", json_text(entry, "op", NULL));
    add_text(writer, " on ", json_text(entry, "machine", NULL));
    add_variables(writer, entry);
}

static void add_finding(Writer *writer, const cJSON *entry) {
    add_subject(writer, entry);
    add_origin(writer, entry);
}

static void add_red(Writer *writer, const cJSON *entry) {
    add_subject(writer, entry);
    if (json_number(entry, "commit", -1) != json_number(writer->document, "head", -1))
        add_text(writer, ", last run at ", commit_field(writer, entry, "commit", 0));
    g_string_append(writer->out, " |");
    add_text(writer, " ", json_text(entry, "cause", NULL));
    add_text(writer, ": ", json_text(entry, "checks", NULL));
    add_origin(writer, entry);
}

static void add_table(Writer *writer, const char *list, int count, const char *head,
                      void (*add_row)(Writer *, const cJSON *)) {
    if (!count)
        return;
    g_string_append_printf(writer->out, "\n%s\n", head);
    for (const char *bar = strchr(head + 1, '|'); bar; bar = strchr(bar + 1, '|'))
        g_string_append(writer->out, "|---");
    g_string_append(writer->out, "|\n");
    for (int i = 0; i < MIN(count, MOST_ROWS); i++)
        add_row(writer, cJSON_GetArrayItem(json_get(writer->document, list), i));
    if (count > MOST_ROWS)
        g_string_append_printf(writer->out, "\nAnd %d more.\n", count - MOST_ROWS);
}

static int length_of(const cJSON *document, const char *list) {
    return cJSON_GetArraySize(json_get(document, list));
}

static void add_count(GPtrArray *parts, double count, const char *noun, const char *rest) {
    if (count > 0)
        g_ptr_array_add(parts,
                        g_strdup_printf("%.0f %s%s%s", count, noun, count > 1 ? "s" : "", rest));
}

static char *join(GPtrArray *parts) {
    return g_strjoinv(", ", (char **)strings_view(parts));
}

char *render_headline(const cJSON *document) {
    g_autoptr(GPtrArray) parts = strings_new();
    add_count(parts, length_of(document, "regressions"), "regression", "");
    add_count(parts, length_of(document, "red_tests"), "failing test", "");
    add_count(parts, json_number(document, "red_case_count", 0), "failing suite case", "");
    add_count(parts, length_of(document, "findings"), "culprit", " found by bisect");
    if (parts->len)
        return join(parts);
    if (json_number(document, "runs", 0) < 1 && !json_is_true(document, "suites_count"))
        return g_strdup("No runs to judge by");
    return g_strdup(json_is_true(document, "stale") ? "Not tested yet"
                    : json_get(document, "shallow")
                        ? "Nothing wrong in the commits of this shallow clone"
                        : "No regression found, and nothing fails");
}

static void add_footer(Writer *writer) {
    const cJSON *document = writer->document;
    g_autoptr(GPtrArray) read = strings_new();
    add_count(read, json_number(document, "runs", 0), "test run", "");
    add_count(read, length_of(document, "trends"), "trend", "");
    add_count(read, length_of(document, "suite_runs"), "suite run", "");
    add_count(read, length_of(document, "bisects"), "bisect", "");
    g_autoptr(GPtrArray) left_out = strings_new();
    add_count(left_out, json_number(document, "dirty", 0), "test run", " of a modified tree");
    add_count(left_out, json_number(document, "astray", 0), "test run", " outside HEAD's history");
    g_autofree char *sources = join(read), *others = join(left_out);
    if (read->len)
        g_string_append_printf(writer->out, "\nFrom %s. Changes under %g%% are not reported.\n",
                               sources, json_number(document, "threshold", 0));
    if (left_out->len)
        g_string_append_printf(writer->out, "\nLeft out: %s.\n", others);
    if (json_get(document, "shallow"))
        g_string_append_printf(writer->out, "\n%s.\n", json_text(document, "shallow", ""));
    if (json_is_true(document, "cut"))
        g_string_append(writer->out, "\nOlder runs were not read; `--limit 0` reads all.\n");
}

static void add_heading(Writer *writer) {
    const char *const parts[][2] = {
        {"### ", json_text(writer->document, "repo", "")},
        {" at ", commit_field(writer, writer->document, "head", 0)},
        {", test ", json_text(writer->document, "type", NULL)},
        {", operators ", json_text(writer->document, "op", NULL)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (parts[i][1])
            add_code(g_string_append(writer->out, parts[i][0]), parts[i][1], FALSE);
    g_autofree char *headline = render_headline(writer->document);
    g_string_append_printf(writer->out, "\n\n**%s**\n", headline);
    if (json_is_true(writer->document, "stale"))
        g_string_append(writer->out,
                        "\nThis commit has no stored run: these are older commits' results.\n");
}

char *render_markdown(const cJSON *document) {
    g_autoptr(GString) commands = g_string_new(NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    Writer writer = {document, g_string_new(NULL), commands, listed};
    add_heading(&writer);
    add_table(&writer, "regressions", length_of(document, "regressions"),
              "| Regressed | Test | Change | Where |", add_regression);
    add_table(&writer, "red_tests", length_of(document, "red_tests"),
              "| Failing test | Cause | Where |", add_red);
    add_table(&writer, "red_cases", (int)json_number(document, "red_case_count", 0),
              "| Failing case | Cause | Where |", add_red);
    add_table(&writer, "findings", length_of(document, "findings"), "| Bisected | Where |",
              add_finding);
    g_autofree char *fence = g_strnfill(MAX(longest_backticks(commands->str) + 1, 3), '`');
    if (commands->len)
        g_string_append_printf(writer.out, "\nNext steps:\n\n%ssh\n%s%s\n", fence, commands->str,
                               fence);
    add_footer(&writer);
    return g_string_free(writer.out, FALSE);
}
