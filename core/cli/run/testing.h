/* What follows a test: its record is stored, and compared with an earlier one if asked. */
#pragma once

#include "engine/job.h"
#include "frame/session.h"
#include "results_view.h"

typedef struct {
    Session *session;
    gboolean compares;
    char *baseline;         /* The commit of --baseline. NULL for the last result. */
    GHashTable *shortlists; /* Task to the Shortlist of that commit. */
} Testing;

/* Fails, before anything has run, if --baseline has no stored result to offer. */
gboolean testing_prepare(Testing *testing, Session *session, GError **error);
void testing_clear(Testing *testing);
/* Completes `record`, stores it, and adds the comparison to it. */
gboolean testing_conclude(const Testing *testing, const Job *job, const Report *report,
                          cJSON *record, GError **error);
/* Adds the changes, and the names that only the baseline has, to `document`. Under
 * --fail-on-regression, fails if an operator has regressed or is missing. */
gboolean testing_gate(const Cli *cli, GPtrArray *changes, GPtrArray *missing, cJSON *document,
                      GError **error);
