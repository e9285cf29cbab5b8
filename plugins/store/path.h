/* Where a store that lives in files has them. */
#pragma once

#include <forge/plugin.h>
#include <glib.h>

/* The option `path`: absolute, from ~, or below FORGE_HOME. What is already stored below a folder
 * named "~" there stays in use. */
static inline char *store_path(forge_context *ctx) {
    const char *path = ctx->text(ctx, "path");
    g_autofree char *below = g_canonicalize_filename(path, ctx->home);
    return g_str_has_prefix(path, "~/") && !g_file_test(below, G_FILE_TEST_EXISTS)
               ? g_build_filename(g_get_home_dir(), path + 2, NULL)
               : g_steal_pointer(&below);
}
