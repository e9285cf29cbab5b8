/* What came of running a task. */
#pragma once

#include "engine/engine.h"
#include "results/measurement.h"

struct Report {
    char *failure;           /* NULL if the task succeeded. */
    char *tail;              /* The end of the failed step's output. May be NULL. */
    const Step *failed_step; /* May be NULL. */
    gboolean wrong_exit;     /* That step ended with another exit status than it should. */
    gboolean aside;          /* What failed is a case's setup or teardown. */
    gboolean timed_out;
    gboolean unprepared; /* Its source_env failed, so no step was tried. */
    char *log;
    guint runs;
    gint64 started; /* By files_clock(). */
    double seconds;
    Measurement *measurement;
    GPtrArray *artifacts;
    GPtrArray *machines; /* The other machines on which its steps ran, sorted. */
    cJSON *steps;        /* Name, status, exit code and seconds of each step of the last run. */
};

void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

/* The failure in one line, in the words of a case's `expect` where that has any for it. */
char *report_expectation(const Report *report);
/* The failure and the end of the output. */
char *report_detail(const Report *report);
/* The failure, the end of the output and the log's path, on several lines. */
char *report_explain(const Report *report);
