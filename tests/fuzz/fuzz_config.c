/* Reads any bytes as JSON, as YAML, as a pattern and as a command with placeholders. */
#include "base/list.h"
#include "base/mask.h"
#include "base/regex.h"
#include "config/document.h"
#include "config/shell.h"
#include "config/task.h"
#include "config/template.h"
#include "config/yaml.h"

#include <stdint.h>
#include <sys/mman.h>

static char *find(G_GNUC_UNUSED Scope *scope, const char *name, ValueKind *kind,
                  G_GNUC_UNUSED GError **error) {
    *kind = *name == 'v' ? VALUE_TEMPLATE : *name == 'p' ? VALUE_PATH : VALUE_LITERAL;
    return g_strdup(*name == 'v'   ? "'{x}\" {w}"
                    : *name == 'p' ? "/r"
                    : *name == 'x' ? "a 'b"
                                   : "word");
}

static char *relocate(G_GNUC_UNUSED Scope *scope, const char *path) {
    return g_strconcat("/else where", path, NULL);
}

static void read_as_task(const cJSON *root, Problems *problems) {
    g_autofree char *printed = root ? json_print(root, FALSE) : NULL;
    if (cJSON_IsObject(root))
        task_free(task_read(root, root, "test_fuzz", "tests.fuzz", problems));
}

/* As a config file is read: decoded, measured, parsed and checked. */
static void read_as_file(const uint8_t *data, size_t size) {
    g_auto(Fd) file = memfd_create("config", MFD_CLOEXEC);
    g_autofree char *path = fd_path(file);
    g_autoptr(Problems) problems = problems_new(path);
    g_autoptr(cJSON) root = fd_write(file, data, size) ? document_read(problems, NULL, NULL) : NULL;
    read_as_task(root, problems);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autofree char *text = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    g_autoptr(Problems) problems = problems_new("fuzz");
    g_autoptr(cJSON) json = json_parse(text, "fuzz", NULL);
    g_autoptr(cJSON) yaml = yaml_parse(text, "fuzz", problems->lines, NULL);
    json_check_shape(text, "fuzz", 4, 16, NULL);
    read_as_file(data, size);
    read_as_task(json, problems);
    read_as_task(yaml, problems);
    g_autoptr(Regex) regex = regex_new(text, NULL);
    g_free(mask_text(text));
    g_strfreev(shell_split(text));
    Scope scope = {.find = find, .relocate = relocate, .checkouts = (const char *[]){"/r", NULL}};
    for (Expansion how = EXPAND_TEXT; how <= EXPAND_GLOB; how++)
        g_free(template_expand(text, how, &scope, NULL));
    return 0;
}
