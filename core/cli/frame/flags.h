/* The command line's flags, declared once for parsing and for help. */
#pragma once

#include "base/json.h"

typedef enum {
    FLAG_END, /* Ends a command's list of flags. */
    FLAG_CONFIG_DIR,
    FLAG_VERBOSE,
    FLAG_JSON,
    FLAG_CORRELATION_ID,
    FLAG_LABEL,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_TYPE,
    FLAG_COMMIT,
    FLAG_STEP,
    FLAG_ARG,
    FLAG_OP,
    FLAG_CS,
    FLAG_IP,
    FLAG_IN_PLACE,
    FLAG_DRY_RUN,
    FLAG_REPEAT,
    FLAG_REPEAT_AGG,
    FLAG_BASELINE,
    FLAG_COMPARE_LAST,
    FLAG_REGRESSION,
    FLAG_FAIL_ON_REGRESSION,
    FLAG_KEEP_GOING,
    FLAG_GOOD,
    FLAG_BAD,
    FLAG_THRESHOLD,
    FLAG_STRATEGY,
    FLAG_FIRST_PARENT,
    FLAG_RESTART,
    FLAG_MAX_RUNS,
    FLAG_CASE,
    FLAG_TAG,
    FLAG_RERUN_FAILED,
    FLAG_JOBS,
    FLAG_JUNIT,
    FLAG_OWN_SUITES,
    FLAG_DAEMON,
    FLAG_FOREGROUND,
    FLAG_USER,
    FLAG_PRINT,
    FLAG_ALL,
    FLAG_RUNNING,
    FLAG_COMPLETED,
    FLAG_TAIL,
    FLAG_FOLLOW,
    FLAG_SET,
    FLAG_LIMIT,
    FLAG_CSV,
    FLAG_OUTPUT,
    FLAG_MARKDOWN,
    FLAG_TO,
    FLAG_TIMEOUT,
    FLAG_COUNT
} Flag;

typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding): in the order in which rows
                 // read
    const char *name;
    char letter;       /* Zero if it has no short form. */
    const char *value; /* What help calls its value. NULL for a switch. */
    const char *help;
    const char *choices;
    int type; /* The value's option type; zero for any text. */
} FlagInfo;

extern const FlagInfo flag_info[FLAG_COUNT];
/* Those that every command takes, before or after its name. */
extern const Flag global_flags[];

typedef struct {
    GPtrArray *values[FLAG_COUNT]; /* Each use of each flag; NULL if unused. */
    GPtrArray *operands;
} Arguments;

/* Reads `argv` from index 1, with `flags` beside the global ones. With NULL `flags`, stops at the
 * first operand. Sets *used to the index at which it stopped. Reads on after a mistake, so that
 * --json is known when the mistake is reported. */
gboolean arguments_parse(Arguments *arguments, int argc, char **argv, const Flag *flags, int *used,
                         GError **error);
void arguments_clear(Arguments *arguments);

/* The flag's last value: "" for a switch, NULL if it was not given. */
const char *flag_text(const Arguments *arguments, Flag flag);
double flag_number(const Arguments *arguments, Flag flag, double fallback);
/* The options of --set. A key that is given several times makes a list. */
cJSON *flag_options(const Arguments *arguments);
/* Adds each KEY=VALUE of the flag to the map. KEY must be a name. */
gboolean flag_assignments(const Arguments *arguments, Flag flag, GHashTable *map, GError **error);
