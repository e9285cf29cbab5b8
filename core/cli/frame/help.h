/* Help, derived from the tables of commands and flags. */
#pragma once

#include "cli.h"

/* For one command, or with NULL for forge as a whole. */
void help_print(Screen *screen, const Command *command);
