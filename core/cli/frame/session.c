#include "session.h"

#include "base/error.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/catalog.h"
#include "engine/checkout.h"
#include "engine/plan.h"
#include "engine/precheck.h"

Config *session_load(const Cli *cli, const char *repo, GError **error) {
    g_autofree char *file = catalog_find(cli->host, cli_flag(cli, FLAG_CONFIG_DIR), repo, error);
    return file ? config_load(cli->host, file, error) : NULL;
}

static gboolean read_variables(const Cli *cli, GHashTable *given, GError **error) {
    if (!flag_assignments(&cli->arguments, FLAG_ARG, given, error))
        return FALSE;
    static const struct {
        Flag flag;
        const char *name;
    } shortcuts[] = {{FLAG_OP, "op_name"}, {FLAG_CS, "case"}, {FLAG_IP, "install_path"}};
    for (size_t i = 0; i < G_N_ELEMENTS(shortcuts); i++)
        if (cli_flag(cli, shortcuts[i].flag))
            string_map_set(given, shortcuts[i].name, cli_flag(cli, shortcuts[i].flag));
    return TRUE;
}

Session *session_open(Cli *cli, gboolean moves, GError **error) {
    g_autoptr(Session) session = g_new(Session, 1);
    *session = (Session){
        .cli = cli, .given = string_map_new(), .jobs = g_array_new(FALSE, FALSE, sizeof(Job))};
    if (!read_variables(cli, session->given, error) ||
        !(session->config = session_load(cli, cli_operand(cli, 0), error)))
        return NULL;
    const Config *config = session->config;
    json_set_text(cli->document, "repo", config->name);
    config_check_repository(config);
    if (config->problems->messages->len && !config_check_all(config, cli->host, error))
        return NULL;
    TreeMode mode = !moves                                             ? TREE_USER
                    : config->in_place || cli_flag(cli, FLAG_IN_PLACE) ? TREE_IN_PLACE
                                                                       : TREE_PRIVATE;
    session->engine = engine_new(cli->host, config, mode, session->given);
    text_replace(&cli->checkout, g_strdup(session->engine->workspace->top));
    if (!cli_flag(cli, FLAG_DRY_RUN) && !workspace_recover(session->engine->workspace, error))
        return NULL;
    return g_steal_pointer(&session);
}

void session_free(Session *session) {
    g_clear_pointer(&session->store, store_free);
    g_clear_pointer(&session->engine, engine_free);
    g_clear_pointer(&session->config, config_free);
    g_hash_table_unref(session->given);
    g_array_unref(session->jobs);
    g_free(session);
}

Job session_job(const Session *session, const Task *task, gboolean selectable) {
    const Cli *cli = session->cli;
    Job job = job_for(task);
    job.only = selectable ? cli->arguments.values[FLAG_STEP] : NULL;
    if (task->role == TASK_TEST && !task_is_accuracy(task))
        job.repeat = (guint)flag_number(&cli->arguments, FLAG_REPEAT, job.repeat);
    else if (task->role == TASK_TEST && cli_flag(cli, FLAG_REPEAT))
        screen_say(cli->screen, SAY_INFO, "--repeat does not apply to an accuracy test");
    if (cli_flag(cli, FLAG_REPEAT_AGG))
        job.repeat_aggregate = aggregate_named(cli_flag(cli, FLAG_REPEAT_AGG));
    return job;
}

void session_add(Session *session, const Task *task, gboolean selectable) {
    Job job = session_job(session, task, selectable);
    g_array_append_val(session->jobs, job);
}

gboolean session_need_store(Session *session, GError **error) {
    Host *host = session->cli->host;
    const PluginUse *use = &session->config->store;
    if (!config_check_plugin(session->config, host, KIND_STORE, use, error))
        return FALSE;
    /* A mistake here is reported by session_check(), with the others. */
    const Plugin *plugin = plugin_find(host, KIND_STORE, use->name, NULL);
    session->store = plugin ? store_new(host, plugin, use->options) : NULL;
    return TRUE;
}

static void print_variables(const Session *session, GHashTable *used) {
    g_autoptr(GPtrArray) given = string_map_keys(session->given);
    EACH (char, name, given)
        string_map_set(used, name, g_hash_table_lookup(session->given, name));
    g_autoptr(GPtrArray) names = string_map_keys(used);
    if (names->len)
        screen_say(session->cli->screen, SAY_HEADING, "Variables:");
    EACH (char, name, names) {
        const char *value = g_hash_table_lookup(used, name);
        gboolean moves = g_str_equal(name, "repo_path") || g_str_equal(name, "test_path");
        g_autofree char *shown =
            moves ? workspace_relocate(session->engine->workspace, value) : g_strdup(value);
        g_autofree char *masked = mask_value(name, shown);
        screen_say(session->cli->screen, SAY_INFO, "  %s = %s", name, masked);
    }
}

static void print_plans(Cli *cli, GPtrArray *plans) {
    json_set(cli->document, "dry_run", cJSON_CreateTrue());
    cJSON *steps = cJSON_AddArrayToObject(cli->document, "steps");
    screen_say(cli->screen, SAY_HEADING, "Would run:");
    EACH (Plan, plan, plans) {
        g_autofree char *command = mask_text(plan->command);
        cJSON *step = json_append_object(steps);
        json_set_text(step, "key", plan->step->path);
        json_set_text(step, "name", plan->step->name);
        json_set_text(step, "command", command);
        json_set_text(step, "directory", plan->dir);
        screen_say(cli->screen, SAY_INFO, "  %s: %s%s\n    Command: %s\n    Directory: %s",
                   plan->step->path, plan->step->name,
                   plan->skip_files->len ? " (unless it is skipped)" : "", command, plan->dir);
    }
}

gboolean session_precheck(const Session *session, const GArray *jobs, Precheck *precheck,
                          GError **error) {
    const Task *build =
        session->cli->submitting ? config_task(session->config, "build", NULL) : NULL;
    /* A build that is queued may yet capture these. */
    if (build)
        EACH (Step, step, build->steps)
            precheck_expect_captures(precheck, step);
    for (guint i = 0; i < jobs->len; i++) { /* A case is checked with its file. */
        const Job *job = &g_array_index(jobs, Job, i);
        if (job->task->role != TASK_CASE &&
            !precheck_job(precheck, job, session->config->problems, error))
            return FALSE;
    }
    return TRUE;
}

gboolean session_present(const Session *session, const Precheck *precheck, GError **error) {
    if (!problems_check(session->config->problems, error))
        return FALSE;
    print_variables(session, precheck->used);
    if (cli_flag(session->cli, FLAG_DRY_RUN))
        print_plans(session->cli, precheck->plans);
    return TRUE;
}

gboolean session_check(Session *session, const GArray *jobs, GError **error) {
    g_auto(Precheck) precheck = precheck_start(session->engine, FALSE);
    return session_precheck(session, jobs, &precheck, error) &&
           session_present(session, &precheck, error);
}

gboolean session_acquire(Session *session, gboolean measures, GError **error) {
    g_autofree char *holder = g_strconcat(session->cli->command, " ", session->config->name, NULL);
    return checkout_acquire(session->engine, measures, holder, error);
}

double session_regression(const Session *session) {
    return flag_number(&session->cli->arguments, FLAG_REGRESSION,
                       session->config->bisect.regression);
}

static void add_word(GString *command, const char *word) {
    g_autofree char *quoted = text_shell_quote(word);
    g_string_append_printf(command, " %s", quoted);
}

static GString *begin_command(const Session *session, const char *verb, const char *const *words) {
    const Cli *cli = session->cli;
    GString *command = g_string_new("forge");
    g_autofree char *file = g_canonicalize_filename(session->config->file, NULL);
    g_autofree char *home = g_build_filename(cli->host->home, "configs", NULL);
    add_word(command, verb);
    add_word(command, path_below(home, file) && !strchr(cli_operand(cli, 0), '/')
                          ? cli_operand(cli, 0)
                          : file);
    for (; *words; words++)
        add_word(command, *words);
    return command;
}

char *session_command(const Session *session, const char *verb, const char *const *words) {
    g_autoptr(GString) command = begin_command(session, verb, words);
    return mask_text(command->str);
}

char *session_reproduce(const Session *session, const char *verb, const char *const *words,
                        const Sources *sources) {
    const Cli *cli = session->cli;
    g_autoptr(GString) command = begin_command(session, verb, words);
    if (sources && *sources->commit && !sources->dirty)
        g_string_append_printf(command, " --commit %.12s", sources->commit);
    static const Flag kept[] = {VARIABLE_FLAGS, FLAG_IN_PLACE};
    for (size_t i = 0; i < G_N_ELEMENTS(kept); i++)
        if (cli->arguments.values[kept[i]])
            EACH (char, value, cli->arguments.values[kept[i]]) {
                g_string_append_printf(command, " --%s", flag_info[kept[i]].name);
                if (flag_info[kept[i]].value)
                    add_word(command, value);
            }
    return mask_text(command->str);
}
