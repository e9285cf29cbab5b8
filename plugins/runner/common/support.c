#include "support.h"

#include <string.h>

enum { COMPLAINT_LINES = 3, COMPLAINT_LINE_BYTES = 300 };

static G_DEFINE_QUARK(forge_remote_runner, remote)

    void remote_error(GError **error, forge_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(remote_quark(), (int)status, format, arguments));
    va_end(arguments);
}

forge_status remote_status(forge_context *ctx, const GError *error) {
    if (!error)
        return FORGE_OK;
    return ctx->fail(
        ctx, error->domain == remote_quark() ? (forge_status)error->code : FORGE_UNAVAILABLE, "%s",
        error->message);
}

GPtrArray *words_new(void) {
    return g_ptr_array_new_with_free_func(g_free);
}

void words_add(GPtrArray *words, const char *const *more) {
    for (; more && *more; more++)
        g_ptr_array_add(words, g_strdup(*more));
}

const char *const *words_view(GPtrArray *words) {
    g_ptr_array_add(words, NULL);
    words->len--;
    return (const char *const *)words->pdata;
}

static void add_quoted_byte(GString *request, char byte) {
    if (g_ascii_isprint(byte) && byte != '\'' && byte != '\\')
        g_string_append_c(request, byte);
    else
        g_string_append_printf(request, "\\%03o", (guchar)byte);
}

void request_add(GString *request, const char *text) {
    g_string_append(request, " $'");
    for (; *text; text++)
        add_quoted_byte(request, *text);
    g_string_append_c(request, '\'');
}

void request_add_byte(GString *request, char byte) {
    g_string_append(request, "$'");
    add_quoted_byte(request, byte);
    g_string_append_c(request, '\'');
}

GString *request_new(const char *const *words) {
    GString *request = g_string_new(NULL);
    for (; *words; words++)
        request_add(request, *words);
    return request;
}

static void collect(void *user, forge_stream stream, const char *data, size_t length) {
    GString *into = stream == FORGE_BACKGROUND ? NULL : ((GString **)user)[stream == FORGE_STDERR];
    if (into)
        g_string_append_len(into, data, (gssize)length);
}

static forge_exit call(forge_context *ctx, const char *const *argv, const char *const *env,
                       GString **printed) {
    g_autofree char *here = g_get_current_dir();
    forge_command command = {.size = sizeof command,
                             .argv = argv,
                             .env = env,
                             .dir = here,
                             .user = printed,
                             .output = collect};
    forge_exit result = {.size = sizeof result};
    FORGE_SERVICE(ctx, process)->run(ctx, &command, &result);
    return result;
}

int remote_call(forge_context *ctx, const char *const *argv, const char *const *env, GString *out,
                GString *err) {
    forge_exit result = call(ctx, argv, env, (GString *[]){out, err});
    if (result.how == FORGE_NOT_STARTED && err)
        g_string_append_printf(err, "cannot run %s on this machine: %s", argv[0],
                               g_strerror(result.code));
    return result.how == FORGE_EXITED ? result.code : -1;
}

gboolean remote_is_interrupted(forge_context *ctx) {
    /* The host then stops every command that has no should_stop() of its own. */
    return call(ctx, WORDS("true"), NULL, (GString *[]){NULL, NULL}).how == FORGE_STOPPED;
}

char *remote_complaint(const GString *printed) {
    g_autofree char *valid = g_utf8_make_valid(printed->str, (gssize)printed->len);
    g_auto(GStrv) lines = g_strsplit_set(valid, "\r\n", -1);
    GString *complaint = g_string_new(NULL);
    for (guint i = g_strv_length(lines), kept = 0; i-- > 0 && kept < COMPLAINT_LINES;) {
        if (!*g_strstrip(lines[i]))
            continue;
        g_autofree char *cut = g_strndup(lines[i], COMPLAINT_LINE_BYTES);
        g_autofree char *line = g_utf8_make_valid(cut, -1);
        g_string_prepend(complaint, kept++ ? "; " : "");
        g_string_prepend(complaint, line);
    }
    return g_string_free(g_string_prepend(complaint, complaint->len ? ": " : ""), FALSE);
}

char *remote_random_id(void) {
    GRand *source = g_rand_new();
    char *id = g_strdup_printf("%08x%08x", g_rand_int(source), g_rand_int(source));
    g_rand_free(source);
    return id;
}
