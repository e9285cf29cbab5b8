#include "prefix.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *path_of(const forge_command *command) {
    const char *path = g_getenv("PATH");
    for (const char *const *change = command->env; change && *change; change++)
        if (g_str_has_prefix(*change, "PATH=") || g_str_equal(*change, "PATH"))
            path = strchr(*change, '=') ? strchr(*change, '=') + 1 : NULL;
    return path ? path : "/bin:/usr/bin";
}

/* The file that the name means to the command, or NULL with errno set. */
static char *find_program(const forge_command *command, const char *name) {
    g_auto(GStrv) folders = g_strsplit(strchr(name, '/') ? "." : path_of(command), ":", -1);
    int cause = ENOENT;
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *base = g_canonicalize_filename(*folder, command->dir ? command->dir : "/");
        g_autofree char *file = *name == '/' ? g_strdup(name) : g_build_filename(base, name, NULL);
        if (access(file, X_OK) == 0 && g_file_test(file, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&file);
        cause = access(file, F_OK) == 0 ? EACCES : cause;
    }
    errno = cause;
    return NULL;
}

/* Why the command could not start by itself, or zero. Behind a prefix that would be an exit status,
 * and a builtin or a script without #! would never reach bash. */
static int obstacle(const forge_command *command) {
    g_autofree char *program = find_program(command, command->argv[0]);
    if (!program)
        return errno;
    char start[2] = "#!";
    FILE *file = fopen(program, "re");
    size_t length = file ? fread(start, 1, sizeof start, file) : sizeof start;
    if (file)
        (void)fclose(file);
    return length == sizeof start && (!memcmp(start, "#!", 2) || !memcmp(start, "\177E", 2))
               ? 0
               : ENOEXEC;
}

static forge_status run_behind(forge_context *ctx, forge_command command, forge_exit *result) {
    const char *const *prefix = ctx->list(ctx, "prefix");
    g_autofree char *program = find_program(&command, *prefix);
    /* A step's own PATH need not hold it. */
    if (!program && !strchr(*prefix, '/'))
        program = g_find_program_in_path(*prefix);
    if (!program)
        return ctx->fail(ctx, FORGE_UNAVAILABLE, "prefix: there is no program '%s'", *prefix);
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    g_ptr_array_add(argv, program);
    while (*++prefix)
        g_ptr_array_add(argv, (char *)*prefix);
    for (const char *const *word = command.argv; *word; word++)
        g_ptr_array_add(argv, (char *)*word);
    g_ptr_array_add(argv, NULL);
    command.argv = (const char *const *)argv->pdata;
    return FORGE_SERVICE(ctx, process)->run(ctx, &command, result);
}

typedef struct {
    const forge_command *command;
    GString *printed;
} Trial;

static void collect(void *user, forge_stream stream, const char *data, size_t length) {
    if (stream == FORGE_STDERR)
        g_string_append_len(((Trial *)user)->printed, data, (gssize)length);
}

static int should_stop(void *user) {
    const forge_command *command = ((Trial *)user)->command;
    return command->should_stop && command->should_stop(command->user);
}

/* A prefix that fails by itself, as taskset does for a core that is not there, is no commit's
 * fault.
 */
static forge_status try_alone(forge_context *ctx, const forge_command *command, gboolean *proven) {
    g_autoptr(GString) printed = g_string_new(NULL);
    forge_command trial = {.size = sizeof trial,
                           .argv = (const char *[]){"/bin/sh", "-c", ":", NULL},
                           .env = command->env,
                           .dir = command->dir,
                           .user = &(Trial){command, printed},
                           .output = collect,
                           .should_stop = should_stop};
    forge_exit result = {.size = sizeof result};
    forge_status status = run_behind(ctx, trial, &result);
    *proven = result.how == FORGE_EXITED && result.code == 0;
    if (status != FORGE_OK || *proven || result.how == FORGE_STOPPED)
        return status;
    g_autofree char *complaint = g_utf8_make_valid(g_strstrip(printed->str), -1);
    return ctx->fail(ctx, FORGE_UNAVAILABLE, "prefix: '%s' fails whatever it runs%s%.300s",
                     *ctx->list(ctx, "prefix"), *complaint ? ": " : "", complaint);
}

forge_status prefix_run(forge_context *ctx, const forge_command *command, gboolean *proven,
                        forge_exit *result) {
    gboolean lost = command->dir && !g_file_test(command->dir, G_FILE_TEST_IS_DIR);
    if ((result->code = lost ? ENOENT : obstacle(command))) {
        result->how = FORGE_NOT_STARTED;
        return FORGE_OK;
    }
    forge_status status = run_behind(ctx, *command, result);
    *proven |= result->how == FORGE_EXITED && result->code == 0;
    return status != FORGE_OK || *proven || result->how == FORGE_STOPPED
               ? status
               : try_alone(ctx, command, proven);
}
