#include "engine/report.h"

#include <string.h>

void report_free(Report *report) {
    g_free(report->failure);
    g_free(report->tail);
    g_free(report->log);
    measurement_free(report->measurement);
    g_ptr_array_unref(report->artifacts);
    g_ptr_array_unref(report->machines);
    cJSON_Delete(report->steps);
    g_free(report);
}

char *report_expectation(const Report *report) {
    const Step *step = report->failed_step;
    if (step && report->timed_out)
        return g_strdup_printf("timeout %g", step->timeout);
    return step && report->wrong_exit ? g_strdup_printf("exit_code %d", step->exit_code)
                                      : g_strndup(report->failure, strcspn(report->failure, "\n"));
}

char *report_detail(const Report *report) {
    return g_strconcat(report->failure, report->tail ? "\n" : "", report->tail, NULL);
}

char *report_explain(const Report *report) {
    g_autofree char *detail = report_detail(report);
    return g_strdup_printf("%s\n  Log: %s", detail, report->log);
}
