#include "flags.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "config/template.h"
#include "host/options.h"
#include "results/aggregate.h"

#include <getopt.h>
#include <string.h>

#define ASSIGNMENT "KEY=VALUE"

/* getopt_long() returns this plus the Flag for a long option. */
enum { LONG_BASE = 256 };

const FlagInfo flag_info[FLAG_COUNT] = {
    [FLAG_CONFIG_DIR] = {"config-dir", 0, "DIR", .help = "Look for configs in DIR"},
    [FLAG_VERBOSE] = {"verbose", 'v', .help = "Show the steps' output as it arrives"},
    [FLAG_JSON] = {"json", .help = "Print one JSON document on stdout, and the rest on stderr"},
    [FLAG_CORRELATION_ID] = {"correlation-id", 0, "ID",
                             .help = "The id that steps, logs, records and archives get"},
    [FLAG_LABEL] = {"label", 0, ASSIGNMENT, .help = "A field that they get too; may be repeated"},
    [FLAG_HELP] = {"help", 'h', .help = "Show this help"},
    [FLAG_VERSION] = {"version", .help = "Show the version"},
    [FLAG_TYPE] = {"type", 't', "TYPE", .help = "The test to run; acc and perf are short forms"},
    [FLAG_COMMIT] = {"commit", 'c', "REV", .help = "Work on this commit, in a private worktree"},
    [FLAG_STEP] = {"step", 's', "NAME", .help = "Run only this step; may be repeated"},
    [FLAG_ARG] = {"arg", 0, ASSIGNMENT, .help = "Set the variable {KEY}; may be repeated"},
    [FLAG_OP] = {"op", 0, "NAME", .help = "Set {op_name} and select results; may have * ? [set]"},
    [FLAG_CS] = {"cs", 0, "CASE", .help = "Set {case}"},
    [FLAG_IP] = {"ip", 0, "PATH", .help = "Set {install_path}"},
    [FLAG_IN_PLACE] = {"in-place", .help = "Stash and check out in your own tree, then restore it"},
    [FLAG_DRY_RUN] = {"dry-run", .help = "Show what would run, and run nothing"},
    [FLAG_REPEAT] = {"repeat", 0, "N", "Run the test N times (not accuracy)", .type = OPTION_COUNT},
    [FLAG_REPEAT_AGG] = {"repeat-agg", 0, "HOW", "Combine repeats by avg, max, median or min",
                         .choices = REPEAT_AGGREGATE_CHOICES},
    [FLAG_BASELINE] = {"baseline", 'b', "REV", .help = "Compare with this commit's stored result"},
    [FLAG_COMPARE_LAST] = {"compare-last", .help = "Compare with the last stored result"},
    [FLAG_REGRESSION] = {"regression", 0, "PERCENT", "The smallest change to report (default 10)",
                         .type = OPTION_AMOUNT},
    [FLAG_FAIL_ON_REGRESSION] = {"fail-on-regression", .help = "Exit 1 if an operator regressed"},
    [FLAG_KEEP_GOING] = {"keep-going", .help = "Run the remaining tasks after one has failed"},
    [FLAG_GOOD] = {"good", 'g', "REV", .help = "A commit that is known to be good"},
    [FLAG_BAD] = {"bad", 'b', "REV", .help = "A commit that is known to be bad (default HEAD)"},
    [FLAG_THRESHOLD] = {"threshold", 0, "VALUE", "A result worse than VALUE is bad",
                        .type = FORGE_OPTION_NUMBER},
    [FLAG_STRATEGY] = {"strategy", 0, "NAME", .help = "The plugin that picks the probes"},
    [FLAG_FIRST_PARENT] = {"first-parent", .help = "Do not look inside merged branches"},
    [FLAG_RESTART] = {"restart", .help = "Forget the probes of an interrupted search"},
    [FLAG_MAX_RUNS] = {"max-runs", 0, "N", "Give up after N runs of each commit (default 48)",
                       .type = OPTION_COUNT},
    [FLAG_CASE] = {"case", 0, "GLOB", .help = "Select a suite's cases by id; may be repeated"},
    [FLAG_TAG] = {"tag", 0, "TAG", .help = "Select the cases with this tag; may be repeated"},
    [FLAG_RERUN_FAILED] = {"rerun-failed",
                           .help = "Select the cases that failed in their last run"},
    [FLAG_JOBS] = {"jobs", 'j', "N", "Run N cases, probes or tasks at once", .type = OPTION_COUNT},
    [FLAG_OWN_SUITES] = {"own-suites",
                         .help = "With --commit, use the suite files of your checkout"},
    [FLAG_JUNIT] = {"junit", 0, "FILE", .help = "Write the cases to FILE as JUnit XML"},
    [FLAG_DAEMON] = {"daemon", .help = "Run it in the background, and print its task's id"},
    [FLAG_FOREGROUND] = {"foreground", .help = "Do not detach"},
    [FLAG_USER] = {"user", .help = "A unit of your own systemd, which needs no root"},
    [FLAG_PRINT] = {"print", .help = "Print the unit, and install nothing"},
    [FLAG_ALL] = {"all", .help = "Every task"},
    [FLAG_RUNNING] = {"running", .help = "Those that are not over (the default)"},
    [FLAG_COMPLETED] = {"completed", .help = "Those that are over"},
    [FLAG_TAIL] = {"tail", 0, "N", "Show the last N lines of its output (default 100)",
                   .type = OPTION_TALLY},
    [FLAG_FOLLOW] = {"follow", 'f', .help = "Go on showing its output until it is over"},
    [FLAG_SET] = {"set", 0, ASSIGNMENT, .help = "Set an option of the plugin; may be repeated"},
    [FLAG_LIMIT] = {"limit", 'n', "N",
                    "Read the newest N runs, not those of 200 commits; 0 reads all",
                    .type = OPTION_TALLY},
    [FLAG_CSV] = {"csv", .help = "Print a row for each result, as CSV"},
    [FLAG_OUTPUT] = {"output", 'o', "FILE", .help = "Write to FILE"},
    [FLAG_MARKDOWN] = {"markdown", .help = "A short summary for a pull request"},
    [FLAG_TO] = {"to", 0, "SPEC", .help = "A store: its name, or its JSON object as in a config"},
    [FLAG_TIMEOUT] = {"timeout", 0, "SECONDS", "How long a store or runner may take (default 20)",
                      .type = OPTION_COUNT},
};

const Flag global_flags[] = {FLAG_CONFIG_DIR, FLAG_VERBOSE, FLAG_JSON,    FLAG_CORRELATION_ID,
                             FLAG_LABEL,      FLAG_HELP,    FLAG_VERSION, FLAG_END};

typedef struct {
    struct option options[FLAG_COUNT];
    size_t count;
    char letters[2 * FLAG_COUNT + 3];
} Syntax;

static void syntax_add(Syntax *syntax, const Flag *flags) {
    for (; flags && *flags; flags++) {
        const FlagInfo *info = &flag_info[*flags];
        syntax->options[syntax->count++] =
            (struct option){info->name, info->value ? required_argument : no_argument, NULL,
                            LONG_BASE + (int)*flags};
        if (info->letter)
            g_strlcat(syntax->letters, (char[]){info->letter, info->value ? ':' : '\0', '\0'},
                      sizeof syntax->letters);
    }
}

static Flag syntax_flag(const Syntax *syntax, int code) {
    for (size_t i = 0; i < syntax->count; i++) {
        Flag flag = (Flag)(syntax->options[i].val - LONG_BASE);
        if (code == syntax->options[i].val || (code && code == flag_info[flag].letter))
            return flag;
    }
    return FLAG_END;
}

static void report_unknown(const Syntax *syntax, const char *word, Problems *problems) {
    g_autofree char *typed =
        optopt ? g_strdup_printf("-%c", optopt) : g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = strings_new();
    g_autoptr(GPtrArray) longer = g_ptr_array_new();
    for (size_t i = 0; i < syntax->count; i++) {
        char *name = g_strconcat("--", syntax->options[i].name, NULL);
        g_ptr_array_add(names, name);
        if (g_str_has_prefix(name, typed))
            g_ptr_array_add(longer, name);
    }
    g_autofree char *hint =
        longer->len ? text_list(longer, longer->len) : text_suggest(typed, names);
    problems_add(problems, NULL, "", longer->len ? "%s could be any of %s" : "unknown option %s%s",
                 typed, hint);
}

static void keep_value(Arguments *arguments, Flag flag, char *value, Problems *problems) {
    const FlagInfo *info = &flag_info[flag];
    g_autofree char *name = g_strconcat("--", info->name, NULL);
    const cJSON node = {.type = cJSON_String, .valuestring = value};
    if (info->type || info->choices)
        option_check(
            problems, name, &node,
            &(forge_option){.type = (forge_option_type)info->type, .choices = info->choices});
    else if (g_strcmp0(info->value, ASSIGNMENT) == 0 && (*value == '=' || !strchr(value, '=')))
        problems_add(problems, NULL, name, "expected " ASSIGNMENT ", found '%s'", value);
    if (!arguments->values[flag])
        arguments->values[flag] = g_ptr_array_new();
    g_ptr_array_add(arguments->values[flag], value);
}

gboolean arguments_parse(Arguments *arguments, int argc, char **argv, const Flag *flags, int *used,
                         GError **error) {
    Syntax syntax = {.letters = {flags ? '-' : '+', ':'}};
    syntax_add(&syntax, global_flags);
    syntax_add(&syntax, flags);
    if (!arguments->operands)
        arguments->operands = g_ptr_array_new();
    g_autoptr(Problems) problems = problems_new(NULL);
    optind = 0;
    for (int code; (code = getopt_long(argc, argv, syntax.letters, syntax.options, NULL)) != -1;) {
        Flag flag = syntax_flag(&syntax, code == ':' || code == '?' ? optopt : code);
        if (code == 1)
            g_ptr_array_add(arguments->operands, optarg);
        else if (!flag)
            report_unknown(&syntax, argv[optind - 1], problems);
        else if (code == ':' || code == '?')
            problems_add(problems, NULL, "", "--%s %s", flag_info[flag].name,
                         code == ':' ? "needs a value" : "takes no value");
        else
            keep_value(arguments, flag, optarg ? optarg : "", problems);
    }
    while (flags && optind < argc)
        g_ptr_array_add(arguments->operands, argv[optind++]);
    *used = optind;
    return problems_check(problems, error);
}

void arguments_clear(Arguments *arguments) {
    for (size_t i = 0; i < FLAG_COUNT; i++)
        g_clear_pointer(&arguments->values[i], g_ptr_array_unref);
    g_clear_pointer(&arguments->operands, g_ptr_array_unref);
}

const char *flag_text(const Arguments *arguments, Flag flag) {
    const GPtrArray *values = arguments->values[flag];
    return values ? values->pdata[values->len - 1] : NULL;
}

double flag_number(const Arguments *arguments, Flag flag, double fallback) {
    const char *text = flag_text(arguments, flag);
    return text ? g_ascii_strtod(text, NULL) : fallback;
}

/* Returns the key. */
static char *flag_split(const char *assignment, const char **value) {
    size_t length = strcspn(assignment, "=");
    *value = assignment + length + 1;
    return g_strndup(assignment, length);
}

cJSON *flag_options(const Arguments *arguments) {
    cJSON *options = cJSON_CreateObject();
    if (!arguments->values[FLAG_SET])
        return options;
    EACH (char, assignment, arguments->values[FLAG_SET]) {
        const char *value = NULL;
        g_autofree char *key = flag_split(assignment, &value);
        const cJSON *before = json_get(options, key);
        if (cJSON_IsString(before))
            json_set(options, key,
                     cJSON_CreateStringArray((const char *[]){before->valuestring}, 1));
        if (before)
            cJSON_AddItemToArray(json_get(options, key), cJSON_CreateString(value));
        else
            json_set_text(options, key, value);
    }
    return options;
}

gboolean flag_assignments(const Arguments *arguments, Flag flag, GHashTable *map, GError **error) {
    if (!arguments->values[flag])
        return TRUE;
    EACH (char, assignment, arguments->values[flag]) {
        const char *value = NULL;
        g_autofree char *name = flag_split(assignment, &value);
        if (!template_is_name(name))
            return fail(error, ERROR_USAGE,
                        "--%s: '%s' cannot be a name: use letters, digits and _",
                        flag_info[flag].name, name);
        string_map_set(map, name, value);
    }
    return TRUE;
}
