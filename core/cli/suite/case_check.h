/* Finds the mistakes in a case before any case runs. */
#pragma once

#include "cases.h"
#include "engine/precheck.h"

/* Adds them to the problems of the case's file. FALSE if forge is at fault. */
gboolean case_check(Precheck *precheck, const Case *item, GError **error);
