/* As much of bash's syntax as it takes to put text into a command and keep it text. */
#pragma once

#include <glib.h>

/* How far a command has been read. While the command only grows, no part is read twice. */
typedef struct ShellScan ShellScan;
ShellScan *shell_scan_new(void);
void shell_scan_free(ShellScan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ShellScan, shell_scan_free)

/* Appends `value` so that bash reads it literally, whatever quotes are open. `next` is the
 * character that will follow. FALSE where no quoting can ensure that, as in backticks. */
gboolean shell_append_literal(ShellScan *scan, GString *command, const char *value, char next);
/* Appends the arguments. FALSE if the command ends in a way that takes none, as in a comment. */
gboolean shell_append_arguments(GString *command, GPtrArray *arguments);
/* The command's words, or NULL if it needs a shell. */
GStrv shell_split(const char *command);
