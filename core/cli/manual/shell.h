/* The shells' side of completion: their scripts, the line that they pass and the answer they read.
 */
#pragma once

#include "frame/cli.h"

typedef enum { SHELL_BASH, SHELL_ZSH } Shell;

const char *shell_script(Shell shell);
/* `before` and `after` are the line on each side of the cursor, as typed, and `replaced` the end of
 * `before` that bash will replace. The answer's first line is "words", "keys", "files" or
 * "folders", and each further line a candidate. It is empty if there is nothing to offer. */
char *shell_answer(Host *host, Shell shell, const char *before, const char *after,
                   const char *replaced);
