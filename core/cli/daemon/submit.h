/* --daemon: checks a command, and queues it. */
#pragma once

#include "frame/cli.h"

gboolean submit(Cli *cli, const Command *command, char **argv, GError **error);
