/* Runs commands behind the words of the option `prefix`. */
#pragma once

#include <forge/plugin.h>
#include <glib.h>

/* As forge_runner.run. *proven says whether the prefix is known to work. */
forge_status prefix_run(forge_context *ctx, const forge_command *command, gboolean *proven,
                        forge_exit *result);
