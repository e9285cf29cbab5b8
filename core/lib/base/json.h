/* cJSON, made strict on the way in and exact on the way out. */
#pragma once

#include "base/file.h"

#include <cJSON.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

/* Parses one document, with bare NaN and Infinity allowed. An error starts with "<name>:<line>:".
 */
cJSON *json_parse(const char *text, const char *name, GError **error);
/* Fails if parsing would go deeper or make more values than this. It takes no memory. */
gboolean json_check_shape(const char *text, const char *name, size_t most_depth, size_t most_values,
                          GError **error);
/* Keeps every digit of a number, and writes NaN as null and bytes that are not UTF-8 as U+FFFD. */
char *json_print(const cJSON *node, gboolean indent);

/* Each look-up is case-sensitive, allows a NULL object and treats null as absent. */
cJSON *json_get(const cJSON *object, const char *key);
const char *json_text(const cJSON *object, const char *key, const char *fallback);
double json_number(const cJSON *object, const char *key, double fallback);
gboolean json_is_true(const cJSON *object, const char *key);

/* Adds or replaces a member, which the object takes. */
void json_set(cJSON *object, const char *key, cJSON *value);
/* NULL is written as null. */
void json_set_text(cJSON *object, const char *key, const char *text);
/* Gives `to` a copy of each of these members that `from` has. */
void json_copy_members(cJSON *to, const cJSON *from, const char *const *keys);
cJSON *json_from_strings(GPtrArray *strings);
/* Appends a new object to the array and returns it. */
cJSON *json_append_object(cJSON *array);

/* forge's own state files: an object with a "format" number. One that is absent or damaged loads
 * as an empty object; one from a newer forge is an error. */
cJSON *json_load_state(const char *path, GError **error);
gboolean json_save_state(const char *path, cJSON *state, WriteMode mode, GError **error);
