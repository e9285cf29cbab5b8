/* Runs an extractor, and turns what it reports into the results of one run. */
#pragma once

#include "host/instance.h"
#include "results/measurement.h"

typedef struct {
    const cJSON *options; /* The `result` block. */
    const char *output;   /* The file that holds standard output. */
    const char *op;       /* Names the results of data without names. May be NULL. */
    const char *filter;   /* Selects among named operators. NULL for all. */
    /* If the run appended to a file: the extractor again, given what the file held before. As many
     * samples and marks as that reports for an operator are then passed over. */
    Instance *earlier;
} Extraction;

/* The keys of a `result` block that are the host's and not the extractor's. */
extern const forge_option result_keys[];

/* The extractor that a `result` block names. */
const char *extractor_name(const cJSON *options);
/* Its "better", if it has one. */
forge_direction extractor_direction(const cJSON *options);
/* Reports what is wrong with a `result` block. */
void extractor_check(Host *host, const Plugin *plugin, const cJSON *options, Problems *problems,
                     const char *path);
/* Whether the option names files, which the caller finds and gives to instance_set_files(). */
gboolean extractor_option_is_files(const forge_option *option);
/* Whether an option of files takes this one, which its path matched or holds. */
gboolean extractor_takes_file(const forge_option *option, const forge_file *file);

/* ERROR_FAILED for a result that is unreadable or empty, and for a failed check. In the last case
 * `into` holds what was read. */
gboolean extract_results(Instance *extractor, const Extraction *request, Measurement *into,
                         GError **error);
/* Its first option of result files, or else the row that ends its table. */
const forge_option *extractor_result_option(const Plugin *plugin);
