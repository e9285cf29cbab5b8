/* Option tables as JSON Schema (draft 7). Each call takes the schemas that it is given. */
#pragma once

#include "host/options.h"

#define TABLES(...) ((const forge_option *const[]){__VA_ARGS__, NULL})
#define SCHEMAS(...) ((cJSON *const[]){__VA_ARGS__, NULL})

/* What option_check() accepts. What is inside an object, an array or a plugin's choice is left to
 * the member of `definitions` that has the option's name, if there is one. */
cJSON *schema_of_option(const forge_option *option, gboolean nullable, const cJSON *definitions);
/* What options_check() accepts. It holds for a value that is no object, too. */
cJSON *schema_of_tables(const forge_option *const *tables, const cJSON *definitions);
/* An object with any keys, of which all but the comments have such a value. */
cJSON *schema_of_map(cJSON *value);

/* {key: value} */
cJSON *schema_with(const char *key, cJSON *value);
/* {key: [schemas]}, as for "allOf". */
cJSON *schema_with_list(const char *key, cJSON *const *schemas);
cJSON *schema_reference(const char *definition);
/* `otherwise` may be NULL. */
cJSON *schema_if(cJSON *condition, cJSON *then, cJSON *otherwise);
/* An object in which `key` is `text`, or with NULL `text` is anything but null. */
cJSON *schema_having(const char *key, const char *text);
