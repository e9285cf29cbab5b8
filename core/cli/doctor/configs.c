/* What forge validate says of each config. */
#include "doctor.h"

#include "base/error.h"
#include "base/list.h"
#include "config/catalog.h"

typedef struct {
    const Doctor *doctor;
    const char *repo;
} Subject;

static char *validate(void *user, GError **error) {
    const Subject *subject = user;
    g_autoptr(cJSON) verdict = doctor_ask(subject->doctor, "validate", subject->repo, error);
    return verdict ? g_strconcat(subject->repo, " is valid", NULL) : NULL;
}

gboolean check_config(Doctor *doctor, const char *file) {
    doctor->check = "config";
    g_autoptr(GError) error = NULL;
    g_autofree char *culprit = g_strdup_printf("that %s uses", file);
    g_autofree char *text =
        doctor_isolate(doctor, validate, &(Subject){doctor, file}, culprit, &error);
    if (text) {
        doctor_find(doctor, HEALTH_OK, "%s", text);
        return TRUE;
    }
    doctor_find_error(doctor, error);
    doctor_fix(doctor, error_code(error) == ERROR_USAGE ? "Edit %s" : "Mend the plugin, or edit %s",
               file);
    return FALSE;
}

void check_configs(Doctor *doctor) {
    doctor->check = "config";
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) files =
        catalog_files(doctor->cli->host, cli_flag(doctor->cli, FLAG_CONFIG_DIR), &error);
    if (!files) {
        doctor_find_error(doctor, error);
        doctor_fix(doctor, "Correct --config-dir or OPTOOL_CONFIG_DIR");
        return;
    }
    if (!files->len)
        doctor_find(doctor, HEALTH_OK, "none yet; in a repository, forge init writes one");
    EACH (char, file, files)
        check_config(doctor, file);
}
