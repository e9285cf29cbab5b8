#include "config/catalog.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "config/document.h"

#include <string.h>

static const char *named_folder(const char *folder) {
    folder = folder ? folder : g_getenv("OPTOOL_CONFIG_DIR");
    return folder && *folder ? folder : NULL;
}

GPtrArray *catalog_folders(const Host *host, const char *folder) {
    GPtrArray *folders = strings_new();
    folder = named_folder(folder);
    g_ptr_array_add(folders, g_canonicalize_filename(folder ? folder : "configs", NULL));
    g_autofree char *in_home = g_build_filename(host->home, "configs", NULL);
    if (!folder && !strings_contain(folders, in_home))
        g_ptr_array_add(folders, g_steal_pointer(&in_home));
    return folders;
}

GPtrArray *catalog_files(const Host *host, const char *folder, GError **error) {
    if (named_folder(folder) && !g_file_test(named_folder(folder), G_FILE_TEST_IS_DIR)) {
        error_set(error, ERROR_USAGE, "the config folder %s does not exist", named_folder(folder));
        return NULL;
    }
    GPtrArray *files = strings_new();
    g_autoptr(GPtrArray) folders = catalog_folders(host, folder);
    EACH (char, searched, folders) {
        g_autoptr(GPtrArray) names = file_list(searched);
        EACH (char, name, names)
            if (*name != '.' && document_has_extension(name))
                g_ptr_array_add(files, g_build_filename(searched, name, NULL));
    }
    return files;
}

char *catalog_stem(const char *file) {
    char *stem = g_path_get_basename(file);
    if (document_has_extension(stem))
        *strrchr(stem, '.') = '\0';
    return stem;
}

static char *declared_name(const char *file) {
    g_autoptr(Problems) problems = problems_new(file);
    g_autoptr(cJSON) root = document_read(problems, NULL, NULL);
    return g_strdup(json_text(root, "name", ""));
}

/* Sets *found to the file in the first folder that has one with that name. */
static gboolean find_by(char *(*name_of)(const char *file), GPtrArray *files, const char *repo,
                        const char **found, GPtrArray *names, GError **error) {
    g_autofree char *found_in = NULL;
    EACH (char, file, files) {
        g_autofree char *folder = g_path_get_dirname(file);
        if (found_in && !g_str_equal(folder, found_in))
            break;
        g_autofree char *name = name_of(file);
        if (g_str_equal(name, repo) && *found)
            return fail(error, ERROR_USAGE, "'%s' could be %s or %s; give the file's path", repo,
                        *found, file);
        if (g_str_equal(name, repo)) {
            *found = file;
            text_replace(&found_in, g_steal_pointer(&folder));
        } else if (*name && !strings_contain(names, name)) {
            g_ptr_array_add(names, g_steal_pointer(&name));
        }
    }
    return TRUE;
}

char *catalog_find(const Host *host, const char *folder, const char *repo, GError **error) {
    gboolean is_path = strchr(repo, '/') || document_has_extension(repo);
    if (is_path && g_file_test(repo, G_FILE_TEST_IS_REGULAR))
        return g_strdup(repo);
    if (strchr(repo, '/')) {
        error_set(error, ERROR_USAGE, "there is no config file %s", repo);
        return NULL;
    }
    g_autoptr(GPtrArray) files = catalog_files(host, folder, error);
    g_autoptr(GPtrArray) names = strings_new();
    const char *found = NULL;
    if (!files ||
        !find_by(is_path ? g_path_get_basename : catalog_stem, files, repo, &found, names, error) ||
        (!found && !find_by(declared_name, files, repo, &found, names, error)))
        return NULL;
    if (found)
        return g_strdup(found);
    g_autoptr(GPtrArray) folders = catalog_folders(host, folder);
    g_autofree char *places = g_strjoinv(" or ", (char **)strings_view(folders));
    g_autofree char *offer =
        names->len ? text_offer(repo, "found", names) : g_strdup("; forge init writes one");
    error_set(error, ERROR_USAGE, "there is no config '%s' in %s%s", repo, places, offer);
    return NULL;
}
