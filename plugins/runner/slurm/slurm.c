/* Runs each command through srun, on a node that shares this machine's files. */
#include "../common/crew.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { HEARTBEAT_SECONDS = 10 };

typedef struct {
    const forge_place *place;
    Crew crew;
    gboolean shared; /* A node has been seen to have this very tree. */
    char *node;      /* Where the last command ran, or NULL. */
    char *answer;    /* The last string returned. */
} Slurm;

static const char *const named_options[] = {"partition", "gres", "account", NULL};

/* Each would put something other than one plain task between forge and its agent. */
static const char *const own_arguments[] = {
    "--input",      "--output",     "--error",  "--label", "--pty",
    "--unbuffered", "--multi-prog", "--ntasks", "--nodes", "--test-only",
    "-i",           "-o",           "-e",       "-l",      "-u",
    "-n",           "-N",           ":",        "--",      NULL};
static const char *const own_variables[] = {
    "SLURM_LABELIO",    "SLURM_STDINMODE",    "SLURM_STDOUTMODE",
    "SLURM_STDERRMODE", "SLURM_UNBUFFEREDIO", "SRUN_INPUT",
    "SRUN_OUTPUT",      "SRUN_ERROR",         NULL};

static void add_request(forge_context *ctx, GPtrArray *words) {
    for (const char *const *name = named_options; *name; name++)
        if (ctx->text(ctx, *name))
            g_ptr_array_add(words, g_strdup_printf("--%s=%s", *name, ctx->text(ctx, *name)));
    words_add(words, ctx->list(ctx, "args"));
}

static Agent *open_agent(forge_context *ctx, const Audience *audience, GError **error) {
    Slurm *self = ctx->state;
    g_autoptr(GPtrArray) route = words_new();
    words_add(route, WORDS("srun", "--chdir=/"));
    g_ptr_array_add(route, g_strconcat("--job-name=forge-", self->place->repo, NULL));
    add_request(ctx, route);
    words_add(route, WORDS("--nodes=1", "--ntasks=1"));
    /* A server that an earlier step left is on that job's node, and may hold its only card. */
    const Agent *keeper = self->crew.keepers ? self->crew.keepers->data : NULL;
    if (keeper)
        words_add(route, WORDS("--overlap", "--jobid", keeper->job));
    AgentPlan plan = {.route = words_view(route),
                      .where = "Slurm",
                      .unset = own_variables,
                      .first_request = self->crew.request,
                      .tag = agent_new_tag(),
                      .heartbeat = HEARTBEAT_SECONDS};
    Agent *agent = agent_open(ctx, &plan, audience, error);
    if (!agent)
        return NULL;
    g_free(agent->where);
    agent->where = g_strdup_printf("Slurm job %s on %s", agent->job, agent->node);
    g_free(self->node);
    self->node = g_strdup(agent->node);
    return agent;
}

/* Slurm ends a job by signalling each of its processes, and the command may be quicker to end of
 * that than the agent. So there must be no word of it from slurmstepd, the agent must still answer,
 * and after a failure the job must still be running. */
static gboolean confirm(forge_context *ctx, Agent *agent, const forge_exit *result,
                        GError **error) {
    g_autofree char *notice = g_strdup_printf("*** STEP %s.", agent->job);
    if (memmem(agent->last_words->str, agent->last_words->len, notice, strlen(notice))) {
        g_autofree char *complaint = remote_complaint(agent->last_words);
        return unavailable(error, "%s was ended by Slurm%s", agent->where, complaint);
    }
    g_autoptr(GString) state = g_string_new(NULL);
    if (result->how != FORGE_EXITED || result->code != 0)
        remote_call(ctx, WORDS("squeue", "--noheader", "--states=all", "-o%T", "-j", agent->job),
                    NULL, state, NULL);
    if (*g_strstrip(state->str) && !g_str_equal(state->str, "RUNNING"))
        return unavailable(error, "%s was ended by Slurm: it is %s", agent->where, state->str);
    g_autoptr(GString) ping = g_string_new("forge_say ok");
    return agent->idle ? agent_finish(agent, NULL) || agent_fail_lost(agent, error)
                       : agent_ask(agent, ping, NULL, error);
}

static forge_status slurm_open(forge_context *ctx, const forge_place *place) {
    Slurm self = {.place = place, .crew = {.ctx = ctx, .open = open_agent, .confirm = confirm}};
    ctx->state = g_memdup2(&self, sizeof self);
    return FORGE_OK;
}

/* The request names the machine, since any node that meets it will do. */
static const char *slurm_machine(forge_context *ctx) {
    Slurm *self = ctx->state;
    g_autoptr(GPtrArray) words = words_new();
    words_add(words, WORDS("slurm"));
    add_request(ctx, words);
    g_autofree char *request = g_strjoinv(" ", (char **)words_view(words));
    const char *name = ctx->text(ctx, "machine");
    g_free(self->answer);
    return self->answer = g_strconcat(name ? name : request, "\n", self->node, NULL);
}

/* Opening a folder makes an NFS client ask the server whether it has changed. */
static void refresh_folders(const char *pattern) {
    g_autoptr(GString) path = g_string_new(NULL);
    for (const char *c = pattern; *c && !strchr("*?[", *c); c++) {
        c += *c == '\\' && c[1];
        g_string_append_c(path, *c);
        int folder = *c == '/' ? open(path->str, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
        if (folder >= 0)
            close(folder);
    }
}

static forge_status slurm_stat(forge_context *ctx, const char *pattern, forge_file_fn each,
                               void *user) {
    refresh_folders(pattern);
    return FORGE_SERVICE(ctx, files)->stat(ctx, pattern, each, user);
}

static forge_status slurm_remove(forge_context *ctx, const char *path) {
    return FORGE_SERVICE(ctx, files)->remove(ctx, ((Slurm *)ctx->state)->place->root, path);
}

/* A node with a disk of its own may have another checkout at the same path. */
static void add_recognition(GString *prelude, const char *root) {
    g_autofree char *config = g_build_filename(root, ".git", "config", NULL);
    g_autofree char *file = g_file_test(config, G_FILE_TEST_EXISTS)
                                ? g_strdup(config)
                                : g_build_filename(root, ".git", NULL);
    struct stat status;
    if (stat(file, &status) != 0)
        return;
    request_add(g_string_append(prelude, "forge_recognize"), file);
    g_string_append_printf(prelude, " %lld;", (long long)status.st_mtime);
}

static GString *make_prelude(const Slurm *self) {
    const char *root = self->place->root;
    /* Each exchange with the node can cost 40 ms, since srun's sockets delay small writes. */
    GString *prelude = g_string_new("forge_single=1;");
    /* An NFS client trusts what it last saw of a file for up to a minute, and so would make.
     * Reading each folder has the node ask the server again. */
    struct statfs system;
    if (statfs(root, &system) == 0 && system.f_type == NFS_SUPER_MAGIC) {
        request_add(g_string_append(prelude, "find -H"), root);
        g_string_append(prelude, " -name .git -prune -o -size 0 &>/dev/null;");
    }
    if (!self->shared)
        add_recognition(prelude, root);
    return prelude;
}

static forge_status slurm_run(forge_context *ctx, const forge_command *command,
                              forge_exit *result) {
    Slurm *self = ctx->state;
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) prelude = make_prelude(self);
    self->crew.prelude = prelude->str;
    gboolean ran = crew_run(&self->crew, command, result, &error);
    self->crew.prelude = NULL;
    self->shared |= ran && result->how == FORGE_EXITED;
    if (ran && self->crew.no_folder &&
        (!command->dir || g_file_test(command->dir, G_FILE_TEST_IS_DIR)))
        remote_error(&error, FORGE_UNAVAILABLE,
                     "%s does not see this machine's %s and %s: both must be on a file system "
                     "that the nodes share",
                     self->node, self->place->root, ctx->home);
    crew_release(&self->crew);
    return remote_status(ctx, error);
}

static void slurm_settle(forge_context *ctx) {
    crew_settle(&((Slurm *)ctx->state)->crew);
}

static gboolean is_own_argument(const char *word) {
    g_autofree char *name = g_strndup(word, g_str_has_prefix(word, "--") ? strcspn(word, "=") : 2);
    return g_strv_contains(own_arguments, name);
}

static forge_status slurm_validate(forge_context *ctx) {
    const char *const *args = ctx->list(ctx, "args");
    if (*args && **args != '-')
        return ctx->fail(ctx, FORGE_INVALID, "args: '%s' is not an option of srun", *args);
    for (; *args; args++) {
        if (is_own_argument(*args))
            return ctx->fail(ctx, FORGE_INVALID,
                             "args: '%s' cannot be set: a step is one task on one node, and forge "
                             "takes its output",
                             *args);
        if (g_str_has_prefix(*args, "--export=") && !strcasestr(*args, "ALL") &&
            !strstr(*args, "PATH"))
            return ctx->fail(ctx, FORGE_INVALID,
                             "args: with '%s' no program is found; --export=PATH sends that alone",
                             *args);
    }
    return FORGE_OK;
}

static void slurm_close(forge_context *ctx) {
    Slurm *self = ctx->state;
    crew_settle(&self->crew);
    g_free(self->node);
    g_free(self->answer);
    g_free(self);
}

static const forge_option options[] = {
    {"partition", FORGE_OPTION_TEXT, 0, NULL, NULL, "The partition to run in"},
    {"gres", FORGE_OPTION_TEXT, 0, NULL, NULL, "The generic resources of a step, such as npu:1"},
    {"account", FORGE_OPTION_TEXT, 0, NULL, NULL, "The account to charge"},
    {"args", FORGE_OPTION_LIST, 0, NULL, NULL, "Further arguments for srun"},
    {"machine", FORGE_OPTION_TEXT, 0, NULL, NULL,
     "The name under which results are compared; the request if unset"},
    {0},
};

static const forge_runner runner = {.size = sizeof runner,
                                    .open = slurm_open,
                                    .machine = slurm_machine,
                                    .stat = slurm_stat,
                                    .remove = slurm_remove,
                                    .run = slurm_run,
                                    .settle = slurm_settle};

const forge_plugin forge_plugin_entry = {
    FORGE_PLUGIN_HEAD,          .name = "slurm",
    .version = FORGE_VERSION,   .summary = "Runs steps through srun, on a shared file system",
    .options = options,         .runner = &runner,
    .validate = slurm_validate, .close = slurm_close};
