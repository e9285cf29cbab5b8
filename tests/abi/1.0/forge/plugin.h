/* The forge plugin ABI: the only header that a plugin needs. C99 or C++.
 *
 * A plugin is a shared object named <kind>-<name>.so that exports one symbol, forge_plugin_entry.
 * It links nothing of forge's and asks the host for services by name.
 *
 * Rules that hold unless a declaration says otherwise:
 *  - Versions. The major version must match. Every struct starts with its size and grows only by
 *    appending. The host reads the fields that an older plugin lacks as zero, and refuses a plugin
 *    built for a newer minor version than its own.
 *  - Ownership. Nobody frees the other side's memory. An argument is valid during the call. A
 *    string that a plugin returns is valid until the next call on the same context.
 *  - Null. Pointers are not NULL. Lists of strings end with NULL. Text is UTF-8.
 *  - Threads. Calls on one context never overlap. Two contexts of one plugin may be used at once,
 *    so keep state in ctx->state and not in globals.
 *  - Errors. Return ctx->fail(...). Never print, exit or install a signal handler. */
#ifndef FORGE_PLUGIN_H
#define FORGE_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FORGE_ABI_MAJOR 1
#define FORGE_ABI_MINOR 0

typedef enum forge_status {
    FORGE_OK = 0,
    FORGE_FAILED = 1,      /* The thing under test is at fault, or its result is unreadable. */
    FORGE_INVALID = 2,     /* The options are wrong. */
    FORGE_UNAVAILABLE = 3, /* Could not run. No commit or case is blamed for it. */
    FORGE_DONE = 4         /* Not an error: an iteration has ended, or should end now. */
} forge_status;

/* ---- Options ------------------------------------------------------------------------------ */

typedef enum forge_option_type {
    FORGE_OPTION_TEXT = 1, /* A number is accepted and arrives as text. */
    FORGE_OPTION_INTEGER,
    FORGE_OPTION_NUMBER,
    FORGE_OPTION_FLAG,
    FORGE_OPTION_LIST,  /* One string or a list of them. */
    FORGE_OPTION_REGEX, /* Text that must compile. */
    /* Extractors only. The user gives a file, a folder or a glob, with placeholders. During
     * extract(), ctx->list() gives the local paths of the files, sorted, and at least one. */
    FORGE_OPTION_RESULT_FILES, /* Only files that this run wrote. */
    FORGE_OPTION_INPUT_FILES   /* Files of any age, such as golden data. */
} forge_option_type;

/* One row of a plugin's option table, from which the host derives validation and help. */
typedef struct forge_option {
    const char *name; /* NULL ends the table. */
    forge_option_type type;
    int required;
    const char *fallback; /* The default, as text. May be NULL. */
    /* "a|b|c", or NULL for any value. For files: globs of the names to take from a folder. */
    const char *choices;
    const char *help;
} forge_option;

/* ---- Context: one configured instance of a plugin ------------------------------------------ */

typedef struct forge_context forge_context;
struct forge_context {
    size_t size;
    void *state;      /* The plugin's own. NULL at first. */
    const char *home; /* FORGE_HOME, absolute. It may not exist yet. */
    /* A service that lives as long as the host, or NULL if the host lacks that version. */
    const void *(*service)(forge_context *ctx, const char *name, uint32_t version);
    /* Records the cause of a failure and returns `status`. */
    forge_status (*fail)(forge_context *ctx, forge_status status, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
    /* Tells the user something. */
    void (*note)(forge_context *ctx, const char *format, ...) __attribute__((format(printf, 2, 3)));
    /* The value of a declared option, else its default, else NULL, NaN, 0 or an empty list. Text
     * and lists stay valid until the context is closed, file lists until extract() returns. */
    const char *(*text)(forge_context *ctx, const char *option);
    double (*number)(forge_context *ctx, const char *option);
    int (*flag)(forge_context *ctx, const char *option);
    const char *const *(*list)(forge_context *ctx, const char *option);
    /* Whether the user set the option. */
    int (*given)(forge_context *ctx, const char *option);
};

/* ---- Runner: a place to work --------------------------------------------------------------- */

typedef enum forge_stream {
    FORGE_STDOUT = 1,
    FORGE_STDERR,
    FORGE_BACKGROUND /* Written by something that an earlier command left running. */
} forge_stream;

typedef enum forge_event {
    FORGE_QUEUED = 1, /* Waiting for a machine. This does not count against the timeout. */
    FORGE_STARTED     /* Running. Must be sent before any output. */
} forge_event;

typedef struct forge_command {
    size_t size;
    const char *const *argv; /* argv[0] is looked up in the PATH that the command will have. */
    /* Changes to the place's own environment, in order: "NAME=value" sets and "NAME" unsets. */
    const char *const *env;
    const char *dir; /* A path of the place. NULL: any. */
    void *user;      /* Passed to the callbacks, each of which the process service lets be NULL. */
    void (*event)(void *user, forge_event event);
    void (*output)(void *user, forge_stream stream, const char *data, size_t length);
    /* Ask at least ten times a second, when queued too. Once it is true, end the command's whole
     * process tree and report FORGE_STOPPED. Timeouts and Ctrl-C both arrive this way. */
    int (*should_stop)(void *user);
    const char *input; /* The text on standard input. NULL: none. */
} forge_command;

typedef enum forge_ending {
    FORGE_EXITED = 1, /* `code` is the exit status. */
    FORGE_SIGNALED,   /* `code` is the signal. */
    FORGE_STOPPED,    /* should_stop() asked for it. */
    FORGE_NOT_STARTED /* The program or folder is unusable; `code` is the errno. */
} forge_ending;

typedef struct forge_exit {
    size_t size;
    forge_ending how;
    int code;
} forge_exit;

typedef struct forge_file {
    size_t size;
    const char *path;  /* A path of the place. */
    const char *match; /* What the pattern matched: `path` itself, or a folder above it. */
    uint64_t bytes;
    /* Opaque. The same while the file is untouched, and different after any later write. */
    uint64_t version;
    double age; /* Seconds since it was last written, by the place's own clock. */
} forge_file;

typedef void (*forge_file_fn)(void *user, const forge_file *file);

typedef struct forge_place {
    size_t size;
    const char *repo; /* The config's name; safe as a file name. */
    const char *root; /* The local work tree, absolute. */
    size_t worker;    /* From 0. Places that are open at the same time have different numbers. */
} forge_place;

/* A runner moves bytes and processes. It judges nothing: a command that fails is FORGE_OK with
 * its exit status, and FORGE_UNAVAILABLE is for a lost connection or a refused allocation. */
typedef struct forge_runner {
    size_t size;
    /* Optional. Prepares the place. `place` stays valid until the context is closed. */
    forge_status (*open)(forge_context *ctx, const forge_place *place);
    /* Names the machine. Results are compared only where this is equal. */
    const char *(*machine)(forge_context *ctx);
    /* Optional. The place's name for an absolute local path; one that it does not mirror stays as
     * it is. May be called before sync(). */
    const char *(*map)(forge_context *ctx, const char *local);
    /* Optional. Brings the place up to date with the local work tree. What it sent before and is
     * now gone is removed, and a change of the same size within one second counts. Called before a
     * task's first use of the place, and again after a step ran elsewhere. */
    forge_status (*sync)(forge_context *ctx);
    /* Reports each regular file that an absolute glob matches, or that lies below a folder that it
     * matches. A backslash escapes. No match is FORGE_OK. */
    forge_status (*stat)(forge_context *ctx, const char *pattern, forge_file_fn each, void *user);
    /* Removes a file below the mapped root, unless a folder on the way is a symbolic link. A file
     * that is absent or left alone is FORGE_OK. */
    forge_status (*remove)(forge_context *ctx, const char *path);
    /* Optional. Copies a file of the place to this machine and sets *local. A file below the mapped
     * root goes to its own name in the local work tree. */
    forge_status (*fetch)(forge_context *ctx, const char *path, const char **local);
    /* Runs a command to its end. What it leaves in the background lives until settle(). All of it
     * ends if forge is killed. */
    forge_status (*run)(forge_context *ctx, const forge_command *command, forge_exit *result);
    /* Ends all that earlier commands left running. Called at the end of each task. */
    void (*settle)(forge_context *ctx);
} forge_runner;

/* ---- Extractor: output into numbers or verdicts -------------------------------------------- */

typedef enum forge_direction {
    FORGE_NO_DIRECTION = 0,
    FORGE_LOWER_IS_BETTER,
    FORGE_HIGHER_IS_BETTER
} forge_direction;

typedef struct forge_sample {
    size_t size;
    const char *op; /* The operator's name in the data. NULL if the data has none. */
    double value;   /* NaN or infinity fails the run if this operator is selected. */
    /* The rest may be zero. */
    const char *unit;
    const char *metric; /* One of several measures of `op`: the result is named "op.metric". */
    forge_direction better;
    double calls; /* `value` is the mean of this many calls. Zero means one. */
} forge_sample;

typedef enum forge_mark {
    FORGE_MARK_PASS = 1,
    FORGE_MARK_FAIL,      /* Fails the run if this operator is selected. */
    FORGE_MARK_SKIP,      /* Not run. A selection with nothing but these fails. */
    FORGE_MARK_MISSING,   /* A cell such as N/A: left out and counted. */
    FORGE_MARK_UNREADABLE /* A value that cannot be trusted: an error if selected. */
} forge_mark;

/* Report every operator. The host selects by --op, aggregates, and rejects an empty result. */
typedef struct forge_extraction forge_extraction;
struct forge_extraction {
    size_t size;
    const char *output;    /* A local file that holds the step's standard output. */
    const char *encoding;  /* The user's result.encoding, or NULL for UTF-8. */
    const char *aggregate; /* first, last, avg, min, max, median or sum: what the host will do. */
    void (*sample)(forge_extraction *run, const forge_sample *sample);
    /* `op` and `detail` may be NULL. An operator with verdicts and no samples has the result 1 if
     * all of them passed, else 0. */
    void (*mark)(forge_extraction *run, const char *op, forge_mark mark, const char *detail);
};

/* Where --op matches no name exactly, ignore letter case and underscores. */
#define FORGE_EXTRACTOR_LOOSE_NAMES 1U
/* Also run after the step has exited with a failure, to say what failed. */
#define FORGE_EXTRACTOR_AFTER_FAILURE 2U

typedef struct forge_extractor {
    size_t size;
    forge_status (*extract)(forge_context *ctx, forge_extraction *run);
    const char *aggregate; /* The default for an operator with several samples. NULL: "last". */
    uint64_t flags;
} forge_extractor;

/* ---- Store: records that outlive the command ----------------------------------------------- */

/* `document` is the record; the other fields repeat parts of it for the store to index. */
typedef struct forge_record {
    size_t size;
    const char *id;       /* Letters, digits and '-'. Records with one id are equal. */
    const char *repo;     /* Safe as a file name. */
    const char *kind;     /* "test", "bisect" or "suite". */
    const char *type;     /* The test's type, such as "performance". */
    const char *commit;   /* Hex digits; short in imported records, empty outside git. */
    int64_t time;         /* Microseconds since 1970. */
    const char *document; /* A JSON object, to be returned byte for byte. */
} forge_record;

/* Every field but `repo` may be NULL, for "any". */
typedef struct forge_query {
    size_t size;
    const char *repo;
    const char *kind;
    const char *type;
    const char
        *commit; /* A full hash. A record's short hash matches as a prefix, an empty one never. */
} forge_query;

typedef struct forge_store {
    size_t size;
    /* Optional. Connects. */
    forge_status (*open)(forge_context *ctx);
    /* FORGE_OK means that the record would survive a crash. Appending it again changes nothing.
     * Other processes append at the same time. */
    forge_status (*append)(forge_context *ctx, const forge_record *record);
    /* Opens a cursor over the matching records, newest first. `query` outlives the cursor. */
    forge_status (*query)(forge_context *ctx, const forge_query *query, void **cursor);
    /* Fills *record, valid until the next call with this cursor, or returns FORGE_DONE. A damaged
     * record is named with note() and passed over. */
    forge_status (*next)(forge_context *ctx, void *cursor, forge_record *record);
    void (*finish)(forge_context *ctx, void *cursor);
} forge_store;

/* ---- Bisect strategy: which commit to try next --------------------------------------------- */

typedef struct forge_commit {
    size_t size;
    const char *id;
    const size_t *parents; /* Indexes, all lower than this commit's; the first parent first. */
    size_t parent_count;
} forge_commit;

/* What a commit's paths and subject suggest, from the most suspect down. */
typedef enum forge_hint {
    FORGE_HINT_NAMED = 1, /* They name the operator. */
    FORGE_HINT_SHARED,    /* It changes bisect.paths. */
    FORGE_HINT_NONE,      /* Nothing is known. */
    FORGE_HINT_DOCS       /* It changes documentation alone. */
} forge_hint;

/* One test run. */
typedef struct forge_observation {
    size_t size;
    size_t commit;
    /* One for each series; NaN where the run gave none. In a pass/fail search 0 is a pass and 1 a
     * failure. NULL if the commit could not be tested, as when it does not build. */
    const double *values;
    /* Runs with the same number followed each other on one build and one device. It lasts while
     * the commit stays built, and rises with time. Zero in stored results. */
    size_t visit;
    size_t device; /* Runs with different numbers were on different cards. */
} forge_observation;

/* The problem. It and all that it points to stay valid until the context is closed.
 *
 * Commit 0 is the good end and the last commit the bad end. The suspects are those from
 * `first_suspect` on. The commits between 0 and `first_suspect` are ancestors of the good end from
 * which a suspect's branch forks: presumed good, and there to be probed as a culprit's parent. */
typedef struct forge_search forge_search;
struct forge_search {
    size_t size;
    const forge_commit *const *commits;
    size_t commit_count;
    size_t first_suspect;
    const char *const *series; /* The operators under watch. */
    size_t series_count;
    const forge_direction *better; /* For each series; never FORGE_NO_DIRECTION. */
    int pass_fail;
    int exact;         /* The test cannot be flaky, as when the build itself is the test. */
    double regression; /* The smallest change to report, as a fraction of the good value. */
    double threshold;  /* If not NaN, a value worse than this is bad, whatever the change. */
    double confidence; /* Conclude once this sure. */
    size_t max_tests;  /* The most observations to ask for. Zero: the strategy's own budget. */
    /* Reads the repository on first use. */
    forge_hint (*hint)(const forge_search *search, size_t commit, size_t series);
    /* Stored results of earlier commands, one run each: hints of where to look, never proof. Reads
     * the store on first use, and returns NULL past the last. */
    const forge_observation *(*stored)(const forge_search *search, size_t index);
};

typedef enum forge_outcome {
    FORGE_FOUND = 1,
    FORGE_NO_REGRESSION, /* A change of the size to report is ruled out. */
    FORGE_GOOD_IS_BAD,   /* The good end fails, or is past the threshold, as the bad one is. */
    FORGE_AMBIGUOUS,     /* Commits that cannot be tested hide the boundary. */
    FORGE_UNDECIDED,     /* Out of budget. */
    /* A commit before `first_suspect` is bad, so its branch shows a fault older than the good end.
     * The host searches again among the descendants of the good end. */
    FORGE_OLDER_FAULT
} forge_outcome;

/* A value in the series' unit, or a failure rate, with its 95% interval (NaN if unknown). */
typedef struct forge_estimate {
    double value, low, high;
} forge_estimate;

typedef struct forge_culprit {
    size_t size;
    size_t commit;
    size_t series;
    double confidence; /* NaN if the strategy cannot say. */
    forge_estimate before, after;
} forge_culprit;

/* One turn of a strategy: it calls either probe(), up to `width` times, or conclude(). */
typedef struct forge_turn forge_turn;
struct forge_turn {
    size_t size;
    size_t width;        /* How many commits can be probed at once. */
    const size_t *built; /* The commits that can be tested again without a build. */
    size_t built_count;
    double build_cost; /* What a build costs, in test runs. */
    /* Asks for `runs` observations of a commit. One that cannot be tested gives only one, and is
     * never run again. */
    void (*probe)(forge_turn *turn, size_t commit, size_t runs);
    /* Optional: how many suspects are left, and the work expected to remain. */
    void (*progress)(forge_turn *turn, size_t suspects, double builds, double tests);
    /* Before conclude(): each proven pair of commit and series, whatever the outcome. */
    void (*culprit)(forge_turn *turn, const forge_culprit *culprit);
    /* Before conclude(): each commit that may be an unproven culprit, the likeliest first. */
    void (*candidate)(forge_turn *turn, size_t commit);
    /* `reason` is one sentence for the user, or NULL. */
    void (*conclude)(forge_turn *turn, forge_outcome outcome, const char *reason);
};

/* A strategy runs nothing. The host tests the bad end first, to learn the series, so observe() is
 * called before the first next(). It also replays observations that were not asked for, when a
 * search resumes. Neither end of the range is ever reported as untestable. */
typedef struct forge_strategy {
    size_t size;
    forge_status (*start)(forge_context *ctx, const forge_search *search);
    forge_status (*observe)(forge_context *ctx, const forge_observation *observation);
    forge_status (*next)(forge_context *ctx, forge_turn *turn);
} forge_strategy;

/* ---- The plugin ---------------------------------------------------------------------------- */

/* The fields are in the order of FORGE_PLUGIN_HEAD, and the first three never move. */
typedef struct forge_plugin {
    size_t size;
    uint32_t abi_major, abi_minor;
    size_t option_size;
    const char *name; /* As in the file's name. */
    const char *version;
    const char *summary;
    const forge_option *options; /* May be NULL. */
    /* Exactly one of these four, which gives the plugin its kind. */
    const forge_runner *runner;
    const forge_extractor *extractor;
    const forge_store *store;
    const forge_strategy *strategy;
    /* Optional. Checks what the option table cannot express. Touches no device, file or server. */
    forge_status (*validate)(forge_context *ctx);
    /* Optional. Frees ctx->state. Called once on every context whose state is not NULL. */
    void (*close)(forge_context *ctx);
} forge_plugin;

/* const forge_plugin forge_plugin_entry = {FORGE_PLUGIN_HEAD, .name = "mine", ...}; */
#define FORGE_PLUGIN_HEAD                                                                     \
    .size = sizeof(forge_plugin), .abi_major = FORGE_ABI_MAJOR, .abi_minor = FORGE_ABI_MINOR, \
    .option_size = sizeof(forge_option)

extern __attribute__((visibility("default"))) const forge_plugin forge_plugin_entry;

/* ---- Services ------------------------------------------------------------------------------ */

/* FORGE_SERVICE(ctx, regex)->search(...). Those of this header are in every host that loads the
 * plugin. A call that fails has already recorded the cause, so return its status. */
#define FORGE_SERVICE(ctx, name) ((const forge_##name##_service *)(ctx)->service((ctx), #name, 1))

/* Local processes, under a supervisor that ends them if forge dies. */
typedef struct forge_process_service {
    size_t size;
    /* As forge_runner.run. Sends FORGE_STARTED. */
    forge_status (*run)(forge_context *ctx, const forge_command *command, forge_exit *result);
    /* Ends all that this context's commands left running. Closing the context does too. */
    void (*settle)(forge_context *ctx);
} forge_process_service;

/* Local files. */
typedef struct forge_files_service {
    size_t size;
    /* As forge_runner.stat. */
    forge_status (*stat)(forge_context *ctx, const char *pattern, forge_file_fn each, void *user);
    /* As forge_runner.remove, for a `path` below `root`. */
    forge_status (*remove)(forge_context *ctx, const char *root, const char *path);
    /* Replaces a file in one step and waits for the disk. Creates folders; all for the owner only.
     */
    forge_status (*write)(forge_context *ctx, const char *path, const char *data, size_t length);
} forge_files_service;

typedef struct forge_glob_service {
    size_t size;
    /* Whether a name matches a pattern with *, ? and [set], as --op does. */
    int (*match)(const char *pattern, const char *name);
} forge_glob_service;

typedef struct forge_match forge_match;
struct forge_match {
    size_t size;
    /* The text of a group, given by name or as "1"; NULL if there is none or it took no part. */
    const char *(*group)(const forge_match *match, const char *group);
    /* Reads a group as a number. Fails if it is none, or if it is only part of the number that
     * stands in the text, as the 1 of 1e-05 is. */
    forge_status (*number)(const forge_match *match, const char *group, double *value);
};

/* Return FORGE_OK for the next match, FORGE_DONE to stop, or a failure. */
typedef forge_status (*forge_match_fn)(void *user, const forge_match *match);

/* Patterns in the syntax of Python's re. */
typedef struct forge_regex_service {
    size_t size;
    /* Calls `each` for the matches in a file of any size. `encoding` may be NULL for UTF-8. */
    forge_status (*search)(forge_context *ctx, const char *pattern, const char *path,
                           const char *encoding, forge_match_fn each, void *user);
    /* Whether the pattern has a group, given by name or as "1". */
    int (*has_group)(const char *pattern, const char *group);
} forge_regex_service;

typedef struct forge_json forge_json;

typedef enum forge_json_type {
    FORGE_JSON_ABSENT = 0,
    FORGE_JSON_NULL,
    FORGE_JSON_FALSE,
    FORGE_JSON_TRUE,
    FORGE_JSON_NUMBER,
    FORGE_JSON_STRING,
    FORGE_JSON_ARRAY,
    FORGE_JSON_OBJECT
} forge_json_type;

/* Reads JSON, with a BOM and bare NaN and Infinity allowed. Every `node` may be NULL, and one of
 * the wrong type gives NULL or NaN, so that look-ups chain. */
typedef struct forge_json_service {
    size_t size;
    /* `encoding` may be NULL for UTF-8. Free *root with release(). */
    forge_status (*read)(forge_context *ctx, const char *path, const char *encoding,
                         forge_json **root);
    /* NULL if the text is not JSON. Free the result with release(). */
    forge_json *(*parse)(const char *text);
    void (*release)(forge_json *root);
    forge_json_type (*type)(const forge_json *node);
    const forge_json *(*member)(const forge_json *node, const char *key);
    const forge_json *(*first)(const forge_json *node); /* Of an array or object. */
    const forge_json *(*next)(const forge_json *node);  /* Its next sibling. */
    const char *(*key)(const forge_json *node);         /* Its name in its object. */
    const char *(*text)(const forge_json *node);
    double (*number)(const forge_json *node);
} forge_json_service;

/* What to read from CSV files. A column is an index from 0, or a header name in any letter case,
 * or several names as "a|b", of which the first that the header has is taken. */
typedef struct forge_table {
    size_t size;
    const char *const *paths;
    const char *const *columns; /* The first holds numbers. "" keeps a place unused. */
    size_t optional;            /* How many of the last columns a file may lack. */
    int no_header;              /* The files have none, so each column is an index. */
    int units_row;              /* A first row without numbers is given whatever `where` says. */
} forge_table;

/* A row of data. Each `column` is a position in forge_table.columns. */
typedef struct forge_row forge_row;
struct forge_row {
    size_t size;
    forge_extraction *run;
    const char *path;
    size_t line;
    size_t index; /* Counts the rows given since the last header, from 0. */
    /* The header's name for the column, in NFKC: "" without a header, NULL if there is none. */
    const char *(*heading)(const forge_row *row, size_t column);
    /* The cell without the space around it: "N/A" if empty, NULL if there is no such column. */
    const char *(*text)(const forge_row *row, size_t column);
    /* Whether the cell is a number. If not, `op` has been marked as missing or as unreadable. */
    int (*number)(const forge_row *row, size_t column, const char *op, double *value);
};

/* Return FORGE_OK for the next row, FORGE_DONE to stop, or a failure. */
typedef forge_status (*forge_row_fn)(void *user, const forge_row *row);

/* Rows for the option table of a plugin that reads tables. The service reads them itself, and its
 * messages name them as the fix. */
// clang-format off
#define FORGE_TABLE_OPTIONS                                                                      \
    {"where", FORGE_OPTION_LIST, 0, NULL, NULL, "Keeps rows with COLUMN=GLOB or COLUMN!=GLOB"},  \
    {"delimiter", FORGE_OPTION_TEXT, 0, NULL, NULL, "One character or \"tab\"; found if unset"}, \
    {"decimal", FORGE_OPTION_TEXT, 0, NULL, ".|,", "The decimal mark; found if unset"},          \
    {"ragged", FORGE_OPTION_FLAG, 0, NULL, NULL, "Trusts rows with too few or too many cells"}
// clang-format on

/* Tables as profilers and spreadsheets write them, of any size. */
typedef struct forge_table_service {
    size_t size;
    /* Calls `each` for the rows of data: not for a preamble, an empty row or a repeated header. */
    forge_status (*read)(forge_context *ctx, forge_extraction *run, const forge_table *table,
                         forge_row_fn each, void *user);
    /* Checks FORGE_TABLE_OPTIONS, for forge_plugin.validate. read() checks them too. */
    forge_status (*validate)(forge_context *ctx);
} forge_table_service;

typedef struct forge_stats_service {
    size_t size;
    /* Student's t distribution, for any positive degrees of freedom. */
    double (*t_cdf)(double t, double freedom);
    double (*t_quantile)(double probability, double freedom);
} forge_stats_service;

#ifdef __cplusplus
}
#endif

#endif
