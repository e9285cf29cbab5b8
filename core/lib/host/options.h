/* Checks and reads objects against option tables: the config's own and those of plugins.
 *
 * Every scalar that these functions see has its text in `valuestring`, whatever its JSON type, and
 * is typed by the table. That is what keeps YAML's 1.10 a version and its `no` a word. */
#pragma once

#include "base/problems.h"

#include <forge/plugin.h>

/* Types that only the config's own tables use. */
#define OPTION_COUNT ((forge_option_type)100)      /* A whole number from 1. */
#define OPTION_AMOUNT ((forge_option_type)101)     /* A number from 0. */
#define OPTION_REGEX_LIST ((forge_option_type)102) /* One pattern or a list of them. */
#define OPTION_TEXT_MAP ((forge_option_type)103)   /* An object of scalars. */
#define OPTION_OBJECT ((forge_option_type)104)     /* The caller checks what is inside. */
#define OPTION_ARRAY ((forge_option_type)105)      /* Likewise. */
#define OPTION_TALLY ((forge_option_type)107)      /* A whole number from 0. */
#define OPTION_ANY ((forge_option_type)108)        /* The caller checks it. */
#define OPTION_PLUGIN ((forge_option_type)106)     /* A name, or an object with "type". */

/* How a flag may be spelt, in any letter case. Each ends with NULL. */
extern const char *const option_true_words[], *const option_false_words[];

/* Reports unknown keys, missing ones and wrong values. `tables` ends with NULL. */
void options_check(Problems *problems, const char *path, const cJSON *object,
                   const forge_option *const *tables);
/* Checks one value, and returns whether it is right. */
gboolean option_check(Problems *problems, const char *path, const cJSON *value,
                      const forge_option *option);
/* Checks object[key], if it is an object, against one table. Returns it, or NULL. */
const cJSON *options_section(Problems *problems, const char *path, const cJSON *object,
                             const char *key, const forge_option *table);
const forge_option *option_find(const forge_option *table, const char *name);
const char *option_type_name(forge_option_type type);

/* Each gives the object's value, else the table's default, else NULL, NaN, FALSE or no strings. */
const char *option_text(const forge_option *table, const cJSON *object, const char *name);
double option_number(const forge_option *table, const cJSON *object, const char *name);
/* Zero also for a value that is no count. */
guint option_count(const forge_option *table, const cJSON *object, const char *name);
gboolean option_flag(const forge_option *table, const cJSON *object, const char *name);
/* The array borrows its strings. */
GPtrArray *option_list(const forge_option *table, const cJSON *object, const char *name);
