/* The JSON Schema of a config, for editors. It accepts all that validation does, and lacks the
 * checks that no table holds. */
#pragma once

#include "config/schema_table.h"
#include "host/plugin.h"

/* A plugin's part, as JSON, so that it can be made in another process. */
cJSON *schema_of_plugin(const Plugin *plugin);
/* `plugins` is an array of those parts. A plugin that is not in it may have any options. */
cJSON *schema_of_config(const cJSON *plugins);

/* For the schema of another file that holds tasks. */

/* Each is named after the key that it describes. Add one after those that it refers to. */
cJSON *schema_step_definitions(const cJSON *plugins);
/* A task has the keys of one step, or `steps`; with either, those of `extra`. */
cJSON *schema_of_task(const forge_option *extra, const cJSON *definitions);
/* Takes `definitions`. */
cJSON *schema_document(const char *title, const forge_option *keys, cJSON *definitions);
