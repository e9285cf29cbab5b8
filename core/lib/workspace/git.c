#include "workspace/git.h"

#include "base/error.h"
#include "base/list.h"

#include <string.h>

const char *const git_outer_variables[] = {"GIT_DIR",        "GIT_WORK_TREE", "GIT_INDEX_FILE",
                                           "GIT_COMMON_DIR", "GIT_PREFIX",    NULL};

static void add_all(GPtrArray *list, const char *const *items) {
    for (; *items; items++)
        g_ptr_array_add(list, (char *)*items);
}

typedef struct {
    Output output; /* First, for output_collect(). */
    const Host *stoppable;
} Listening;

static int should_stop(void *user) {
    const Host *host = ((const Listening *)user)->stoppable;
    return host && host->stop_signal;
}

/* Sets *status to git's exit status. A hook could fail a checkout that has happened, and a signal
 * could leave one half made, so git runs without the first and past the second. */
static GString *run_git(Git git, const char *const *args, gboolean writes, int *status,
                        GError **error) {
    g_autoptr(GPtrArray) argv = g_ptr_array_new();
    add_all(argv,
            ARGS("git", "-c", "submodule.recurse=false", "-c", "core.hooksPath=/dev/null", "-c",
                 "core.fsmonitor=", "-c", "gc.auto=0", "-c", "advice.detachedHead=false"));
    add_all(argv, args);
    g_autoptr(GPtrArray) env = g_ptr_array_new();
    add_all(env, git_outer_variables);
    /* Into a pipe, git would otherwise write each commit of a list by itself. */
    add_all(env,
            ARGS("GIT_FLUSH=0", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LANGUAGE=C"));
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GString) err = g_string_new(NULL);
    forge_command command = {.argv = strings_view(argv),
                             .env = strings_view(env),
                             .dir = git.dir,
                             .user = &(Listening){{out, err}, git.stoppable},
                             .output = output_collect,
                             .should_stop = should_stop};
    forge_exit result = {0};
    *status = -1;
    if (!processes_run(git.processes, &command, git.stoppable ? RUN_STOPPABLE : RUN_TO_THE_END,
                       &result, error) ||
        (git.stoppable && !host_proceed(git.stoppable, error)))
        return NULL;
    *status = result.how == FORGE_EXITED ? result.code : -1;
    /* git exits 0 from some checkouts whose files it could not write or remove. */
    if (*status == 0 && !(writes && (strstr(err->str, "error: unable to ") ||
                                     strstr(err->str, "warning: unable to unlink"))))
        return g_steal_pointer(&out);
    while (g_str_equal(*args, "-c"))
        args += 2;
    if (result.how == FORGE_NOT_STARTED)
        error_set(error, ERROR_BROKEN, "cannot run git in %s: %s", git.dir,
                  g_strerror(result.code));
    else
        error_set(error, ERROR_BROKEN, "git %s failed in %s: %s", *args, git.dir,
                  g_strchomp(err->len ? err->str : out->str));
    return NULL;
}

GString *git_output(Git git, const char *const *args, GError **error) {
    int status = 0;
    return run_git(git, args, FALSE, &status, error);
}

static char *to_line(GString *output) {
    if (output && g_str_has_suffix(output->str, "\n"))
        g_string_truncate(output, output->len - 1);
    return output ? g_string_free(output, FALSE) : NULL;
}

char *git_line(Git git, const char *const *args, GError **error) {
    return to_line(git_output(git, args, error));
}

GPtrArray *git_fields(Git git, const char *const *args, GError **error) {
    g_autoptr(GString) output = git_output(git, args, error);
    if (!output)
        return NULL;
    GPtrArray *fields = strings_new();
    for (const char *field = output->str; field < output->str + output->len;
         field += strlen(field) + 1)
        g_ptr_array_add(fields, g_strdup(field));
    return fields;
}

gboolean git_do(Git git, const char *const *args, GError **error) {
    int status = 0;
    g_autoptr(GString) output = run_git(git, args, TRUE, &status, error);
    return output != NULL;
}

gboolean git_check_out(Git git, const char *branch, const char *commit, GError **error) {
    return git_do(git,
                  ARGS("checkout", "--quiet", "--no-overwrite-ignore",
                       *branch ? "--no-guess" : "--detach", *branch ? branch : commit, "--"),
                  error);
}

gboolean git_reset(Git git, GError **error) {
    return git_do(git, ARGS("reset", "--quiet", "--hard"), error);
}

char *git_folder(Git git, GError **error) {
    return git_line(git, ARGS("rev-parse", "--absolute-git-dir"), error);
}

char *git_common_folder(Git git, GError **error) {
    return git_line(git, ARGS("rev-parse", "--path-format=absolute", "--git-common-dir"), error);
}

gboolean git_is_shallow(Git git) {
    g_autofree char *answer = git_line(git, ARGS("rev-parse", "--is-shallow-repository"), NULL);
    return g_strcmp0(answer, "true") == 0;
}

char *git_resolve(Git git, const char *revision, GError **error) {
    /* In ":/text" the suffix would be part of the text. */
    g_autofree char *peeled =
        g_strconcat(revision, g_str_has_prefix(revision, ":/") ? "" : "^{commit}", NULL);
    g_autoptr(GError) cause = NULL;
    int status = 1;
    char *commit = *revision == '-' || *revision == '^'
                       ? NULL
                       : to_line(run_git(git, ARGS("rev-parse", "--verify", "--quiet", peeled),
                                         FALSE, &status, &cause));
    if (status == 1)
        error_set(error, ERROR_USAGE, "unknown commit '%s' in %s", revision, git.dir);
    else if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return commit;
}

char *git_subject(Git git, const char *commit) {
    char *subject = git_line(
        git,
        ARGS("log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s", commit, "--"),
        NULL);
    return subject ? subject : g_strdup("");
}

GHashTable *git_tracked(Git git, GError **error) {
    g_autoptr(GPtrArray) paths =
        git_fields(git, ARGS("ls-files", "-z", "--cached", "--recurse-submodules"), error);
    if (!paths)
        return NULL;
    GHashTable *tracked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (char, path, paths)
        g_hash_table_add(tracked, g_strdup(path));
    return tracked;
}
