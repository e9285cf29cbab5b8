/* What must hold after a case's steps. */
#pragma once

#include "engine/job.h"
#include "engine/variables.h"

/* Those of `expect`, and of each of its `metrics`. */
extern const forge_option expect_keys[], bound_keys[];

/* Checks the case's `expect`, and gives its exit code to the last step. Returns it, or NULL. */
const cJSON *expect_read(const cJSON *node, Task *body, Problems *problems);
/* The texts in it that may have placeholders. The array borrows them. */
GPtrArray *expect_templates(const cJSON *expect);
gboolean expect_needs_output(const cJSON *expect);

/* Sets *failed to the first expectation that does not hold, as in "stdout_contains PASS", or leaves
 * it NULL. The output is the transcript of the engine's scene. */
gboolean expect_judge(const cJSON *expect, Resolver *resolver, const Measurement *results,
                      char **failed, GError **error);
