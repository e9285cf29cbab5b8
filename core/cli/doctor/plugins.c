/* The shared objects that forge loads. */
#include "doctor.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "bisect/objects/objects.h"
#include "config/keys.h"

#include <dlfcn.h>

/* The library that the loader's message says is missing, or NULL. */
static char *missing_library(const char *message) {
    const char *end = strstr(message, ": cannot open shared object file: No such file");
    const char *space = end ? memrchr(message, ' ', (size_t)(end - message)) : NULL;
    char *name = space ? g_strndup(space + 1, (gsize)(end - space - 1)) : NULL;
    if (name && (strchr(name, '/') || !strstr(name, ".so")))
        g_clear_pointer(&name, g_free);
    return name;
}

static void fix_loading(Doctor *doctor, const char *message, const char *otherwise) {
    g_autofree char *library = missing_library(message);
    if (library)
        doctor_fix(doctor, "Install the package that has %s, or add its folder to LD_LIBRARY_PATH",
                   library);
    else
        doctor_fix(doctor, "%s", otherwise);
}

static void check_default(Doctor *doctor, PluginKind kind, const char *name) {
    g_autofree char *file = g_strdup_printf("/%s-%s.so", plugin_kind_name(kind), name);
    g_autoptr(GPtrArray) paths = plugin_files(doctor->cli->host);
    EACH (char, path, paths)
        if (g_str_has_suffix(path, file))
            return;
    doctor_find(doctor, HEALTH_BROKEN, "the default plugin %s is not in %s/plugins", file + 1,
                doctor->cli->host->lib_dir);
    doctor_fix(doctor, "Install forge again; bin/forge needs lib/forge beside its folder");
}

void check_plugins(Doctor *doctor) {
    doctor->check = "plugins";
    g_autoptr(cJSON) listing = doctor_ask(doctor, "plugin list", NULL, NULL);
    const cJSON *item = NULL;
    int count = cJSON_GetArraySize(json_get(listing, "plugins"));
    if (count)
        doctor_find(doctor, HEALTH_OK, "%d load; forge plugin list shows them", count);
    cJSON_ArrayForEach (item, json_get(listing, "broken")) {
        doctor_find(doctor, HEALTH_BROKEN, "%s", json_text(item, "error", ""));
        fix_loading(doctor, json_text(item, "error", ""),
                    "Rebuild it against this forge's SDK, or remove it");
    }
    check_default(doctor, KIND_RUNNER, option_text(top_keys, NULL, "runner"));
    check_default(doctor, KIND_STORE, option_text(top_keys, NULL, "store"));
    check_default(doctor, KIND_BISECT, option_text(bisect_keys, NULL, "strategy"));
}

static char *load_module(void *path, GError **error) {
    if (dlopen(path, RTLD_NOW | RTLD_LOCAL))
        return g_strdup("libgit2 loads, for the hints of a bisect");
    error_set(error, ERROR_BROKEN, "%s", dlerror());
    return NULL;
}

void check_hints(Doctor *doctor) {
    doctor->check = "hints";
    g_autofree char *path = g_build_filename(doctor->cli->host->lib_dir, OBJECTS_MODULE, NULL);
    g_autoptr(GError) error = NULL;
    g_autofree char *text = doctor_isolate(doctor, load_module, path, path, &error);
    if (text) {
        doctor_find(doctor, HEALTH_OK, "%s", text);
        return;
    }
    g_autofree char *message = g_strconcat("bisect will have no hints: ", error->message, NULL);
    doctor_find(doctor, HEALTH_WARNING, "%s", message);
    fix_loading(doctor, message, "Install forge again");
}
