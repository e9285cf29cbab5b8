/* Runs a task: its steps in order, as often as the job says. */
#pragma once

#include "engine/report.h"

/* NULL if the task could not run or forge was stopped. A task that fails has a report. */
Report *job_run(Engine *engine, const Job *job, GError **error);
