/* Runs a session's jobs in order: the body of build, test, run, task and workflow. */
#pragma once

#include "frame/session.h"

/* Opens the session on --commit if that is given. */
Session *pipeline_open(Cli *cli, GError **error);

/* Adds one document to `documents` for each task that ran. */
gboolean pipeline_run(Session *session, cJSON *documents, GError **error);
/* Makes the document of the last task the command's own, and puts that of a build before it under
 * "build". */
gboolean pipeline_run_single(Session *session, GError **error);
