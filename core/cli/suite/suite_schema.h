/* The JSON Schema of a suite file, for editors. */
#pragma once

#include "config/schema.h"

/* `plugins` is as for schema_of_config(). */
cJSON *schema_of_suite(const cJSON *plugins);
