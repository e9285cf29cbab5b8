#include "host/instance.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "host/options.h"
#include "host/services.h"

Instance *instance_of(forge_context *context) {
    return (Instance *)context;
}

static const void *context_service(forge_context *context, const char *name, uint32_t version) {
    static const size_t batch = sizeof batch; /* A service with no calls: its presence is all. */
    if (instance_of(context)->batching && version == 1 && g_str_equal(name, "batch"))
        return &batch;
    return service_find(name, version);
}

G_GNUC_PRINTF(3, 4)
static forge_status context_fail(forge_context *context, forge_status status, const char *format,
                                 ...) {
    FORMAT_ARGUMENTS(message, format);
    text_replace(&instance_of(context)->failure, g_steal_pointer(&message));
    return status;
}

G_GNUC_PRINTF(2, 3)
static void context_note(forge_context *context, const char *format, ...) {
    FORMAT_ARGUMENTS(message, format);
    instance_of(context)->notes++;
    host_warn_once(instance_of(context)->host, message);
}

static const char *context_text(forge_context *context, const char *name) {
    const Instance *instance = instance_of(context);
    return option_text(instance->plugin->options, instance->options, name);
}

static double context_number(forge_context *context, const char *name) {
    const Instance *instance = instance_of(context);
    return option_number(instance->plugin->options, instance->options, name);
}

static int context_flag(forge_context *context, const char *name) {
    const Instance *instance = instance_of(context);
    return option_flag(instance->plugin->options, instance->options, name);
}

static const char *const *context_list(forge_context *context, const char *name) {
    const Instance *instance = instance_of(context);
    GPtrArray *list = g_hash_table_lookup(instance->lists, name);
    if (!list) {
        list = option_list(instance->plugin->options, instance->options, name);
        g_hash_table_insert(instance->lists, g_strdup(name), list);
    }
    return strings_view(list);
}

static int context_given(forge_context *context, const char *name) {
    return json_get(instance_of(context)->options, name) != NULL;
}

Instance *instance_new(Host *host, const Plugin *plugin, const cJSON *options) {
    Instance *instance = g_new(Instance, 1);
    *instance = (Instance){
        .context = {.size = sizeof(forge_context),
                    .home = host->home,
                    .service = context_service,
                    .fail = context_fail,
                    .note = context_note,
                    .text = context_text,
                    .number = context_number,
                    .flag = context_flag,
                    .list = context_list,
                    .given = context_given},
        .host = host,
        .plugin = plugin,
        .options = options,
        .lists = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                       (GDestroyNotify)g_ptr_array_unref),
        .processes = processes_new(host),
    };
    return instance;
}

Instance *instance_new_like(const Instance *other) {
    Instance *instance = instance_new(other->host, other->plugin, other->options);
    processes_free(instance->processes);
    instance->processes = processes_share(other->processes);
    return instance;
}

void instance_free(Instance *instance) {
    if (instance->context.state && instance->plugin->entry.close) {
        instance->plugin->entry.close(instance_enter(instance));
        instance_leave(instance, FORGE_OK, NULL);
    }
    processes_free(instance->processes);
    g_hash_table_unref(instance->lists);
    g_free(instance->failure);
    g_free(instance);
}

void instance_check(Host *host, const Plugin *plugin, const cJSON *options,
                    const forge_option *host_keys, Problems *problems, const char *path) {
    g_autoptr(Problems) own = problems_new(NULL);
    const forge_option *const tables[] = {plugin->options, host_keys, NULL};
    options_check(own, path, options, tables);
    if (own->messages->len) {
        options_check(problems, path, options, tables);
    } else if (plugin->entry.validate) {
        g_autoptr(Instance) instance = instance_new(host, plugin, options);
        if (!INSTANCE_CALL(instance, NULL, entry.validate))
            problems_add(problems, options, path, "%s", instance->failure);
    }
}

void instance_set_files(Instance *instance, const char *option, GPtrArray *paths) {
    g_hash_table_replace(instance->lists, g_strdup(option), paths);
}

forge_context *instance_enter(Instance *instance) {
    instance->outer = plugin_set_running(instance->plugin->path);
    text_replace(&instance->failure, NULL);
    return &instance->context;
}

gboolean instance_leave(Instance *instance, forge_status status, GError **error) {
    plugin_set_running(instance->outer);
    if (status == FORGE_OK || status == FORGE_DONE)
        return TRUE;
    if (!instance->failure)
        instance->failure = g_strdup("failed without giving a cause");
    const Plugin *plugin = instance->plugin;
    ErrorCode code = status == FORGE_INVALID ? ERROR_USAGE : ERROR_BROKEN;
    /* Only an extractor judges the thing under test. */
    if (status == FORGE_FAILED && plugin->kind == KIND_EXTRACTOR)
        code = ERROR_FAILED;
    return fail(error, code, "%s %s: %s", plugin->entry.name,
                plugin->kind == KIND_BISECT ? "strategy" : plugin_kind_name(plugin->kind),
                instance->failure);
}

forge_status instance_fail(forge_context *context, const GError *error) {
    ErrorCode code = error_code(error);
    return context_fail(context, code == ERROR_STOPPED ? FORGE_UNAVAILABLE : (forge_status)code,
                        "%s", error->message);
}
