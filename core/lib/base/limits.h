/* The limits on input, all far above real use. docs/limits.md states them. */
#pragma once

enum {
    LIMIT_DOCUMENT_BYTES = 16 << 20,
    LIMIT_DOCUMENT_DEPTH = 64,
    LIMIT_KEY_BYTES = 1024,
    /* Of a config, or of all its suite files together, with aliases expanded. */
    LIMIT_DOCUMENT_VALUES = 500000,
    LIMIT_EXPANDED_BYTES = 32 << 20,

    LIMIT_STEPS = 10000, /* Of a config, of a workflow, or of a part of a case. */
    LIMIT_NAMES = 1000,  /* In one `vars`, `env`, `capture` or `workflows`. */
    LIMIT_CASES = 100000,
    LIMIT_CASE_STEPS = 1000000, /* Of all cases together. */
    LIMIT_MATRIX_NAMES = 32,

    /* With placeholders replaced. */
    LIMIT_TEXT_BYTES = 1 << 20,
    LIMIT_STEP_BYTES = 4 << 20,
    LIMIT_STEP_PLACEHOLDERS = 100000,
    LIMIT_TEXT_PLACEHOLDERS = 10000,
    LIMIT_PLAN_BYTES = 32 << 20,      /* All steps of a command together, */
    LIMIT_PLAN_BYTES_PER_STEP = 4096, /* and this much more for each. */
    LIMIT_VARS_DEPTH = 32,

    LIMIT_PATTERNS = 100, /* Under one key. */
    LIMIT_PATTERN_BYTES = 30000,
    LIMIT_MATCH_BYTES = 64 << 20, /* The text that one attempt at a match spans. */
    LIMIT_MATCH_MEMORY = 128 << 20,
    LIMIT_MATCH_STEPS = 10000000,
    LIMIT_MATCH_MILLISECONDS = 600, /* Of processor time, for each piece of the text. */

    LIMIT_ROW_BYTES = 2 << 20,
    LIMIT_JSON_VALUES = 25000000
};
