/* What fails now, and since when: "red_tests" and "red_cases". */
#pragma once

#include "bulletin.h"
#include "trends/chronicle.h"

/* Describes a failing streak and its next step. `flag` is FLAG_TYPE or FLAG_CASE. */
void red_describe(const Bulletin *bulletin, const Streak *streak, Flag flag, const char *test,
                  cJSON *entry);

/* Call it after trends_add(). */
void red_add_tests(const Bulletin *bulletin);
