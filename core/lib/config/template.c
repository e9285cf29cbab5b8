#include "config/template.h"

#include "base/error.h"
#include "base/file.h"
#include "base/limits.h"
#include "base/list.h"
#include "config/shell.h"

#include <string.h>

#define RAW_MARK "!raw"

typedef struct {
    GString *out;
    ShellScan *scan; /* Of `out`, for EXPAND_SHELL. */
    Expansion how;
    Scope *scope;
    GPtrArray *open; /* The vars that are being expanded. */
    guint placeholders;
    GError **error;
} Expander;

static gboolean is_name_character(char c) {
    return g_ascii_isalnum(c) || c == '_' || (guchar)c >= 0x80;
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (!g_ascii_isdigit(*text) && is_name_character(text[length]))
        length++;
    return length;
}

gboolean template_is_name(const char *text) {
    return *text && !text[name_length(text)];
}

/* The length of the {name} or {name!raw} at `c`, or zero. */
static size_t placeholder_length(const char *c) {
    size_t length = *c == '{' ? 1 + name_length(c + 1) : 0;
    if (length < 2)
        return 0;
    length += g_str_has_prefix(c + length, RAW_MARK) ? strlen(RAW_MARK) : 0;
    return c[length] == '}' ? length + 1 : 0;
}

static gboolean append_literal(Expander *expander, const char *name, const char *value, char next) {
    if (expander->how == EXPAND_SHELL)
        return shell_append_literal(expander->scan, expander->out, value, next) ||
               fail(expander->error, ERROR_USAGE,
                    "{%s} is '%s', which needs quoting, but it stands where none is safe "
                    "(backticks, "
                    "a here-document, ${...}, arithmetic or a comment); pass it through env, or "
                    "write {%s!raw} to splice it as shell",
                    name, value, name);
    g_autofree char *escaped = expander->how == EXPAND_GLOB ? path_escape_glob(value) : NULL;
    g_string_append(expander->out, escaped ? escaped : value);
    return TRUE;
}

static gboolean is_path_character(char c) {
    return is_name_character(c) || (c && strchr("./-~+@}", c));
}

/* A path starts a word, or follows an option such as -I. */
static gboolean starts_path(const char *text, const char *c) {
    const char *word = c;
    while (word > text && is_path_character(word[-1]))
        if (*--word == '/')
            return FALSE;
    return word == c || *word == '-';
}

/* The length of what stands for the home folder at `c`, or zero. */
static size_t home_length(const char *c) {
    static const char *const spellings[] = {"~/", "$HOME/", "${HOME}/"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_str_has_prefix(c, spellings[i]))
            return strlen(spellings[i]) - 1;
    return 0;
}

/* The checkout whose path is written at `c`, or NULL. Sets *length to that of the writing. */
static const char *checkout_at(const Scope *scope, const char *text, const char *c,
                               size_t *length) {
    size_t home = home_length(c);
    for (const char *const *path = scope->checkouts; c[home] == '/' && scope->relocate && *path;
         path++) {
        const char *written = home ? path_below(g_get_home_dir(), *path) : *path;
        if (!written || !g_str_has_prefix(c + home, written))
            continue;
        *length = home + strlen(written);
        if ((c[*length] == '/' || !is_path_character(c[*length])) && starts_path(text, c))
            return *path;
    }
    return NULL;
}

/* Where `path` is for the step. The text at *rest goes on with the path, and if it has ".." it may
 * leave the checkout or come back to it: then it is taken too. */
static char *relocated(const Expander *expander, const char *path, const char **rest) {
    Scope *scope = expander->scope;
    g_autofree char *moved = scope->relocate ? scope->relocate(scope, path) : g_strdup(path);
    size_t length = 0;
    while (**rest == '/' && is_path_character((*rest)[length]))
        length++;
    while (length && (*rest)[length - 1] == '/')
        length--;
    g_autofree char *whole = g_strdup_printf("%s%.*s", path, (int)length, *rest);
    if (!scope->relocate || g_str_equal(moved, path) || !strstr(whole, "/.."))
        return g_steal_pointer(&moved);
    *rest += length;
    g_autofree char *plain = g_canonicalize_filename(whole, "/");
    return scope->relocate(scope, plain);
}

static gboolean expand(Expander *expander, const char *text);

static gboolean expand_var(Expander *expander, const char *name, const char *value) {
    if (strings_contain(expander->open, name))
        return fail(expander->error, ERROR_USAGE, "vars.%s refers to itself", name);
    if (expander->open->len == LIMIT_VARS_DEPTH)
        return fail(expander->error, ERROR_USAGE, "vars nest deeper than the limit of %d",
                    LIMIT_VARS_DEPTH);
    g_ptr_array_add(expander->open, (char *)name);
    gboolean expanded = expand(expander, value);
    g_ptr_array_set_size(expander->open, (gint)expander->open->len - 1);
    return expanded;
}

/* These two move *c past what they expand. */
static gboolean expand_placeholder(Expander *expander, const char **c, size_t length) {
    expander->placeholders++;
    g_autofree char *name = g_strndup(*c + 1, name_length(*c + 1));
    *c += length;
    ValueKind kind = VALUE_LITERAL;
    g_autofree char *value = expander->scope->find(expander->scope, name, &kind, expander->error);
    if (!value)
        return FALSE;
    if (kind == VALUE_TEMPLATE)
        return expand_var(expander, name, value);
    g_autofree char *literal = kind == VALUE_PATH ? relocated(expander, value, c) : g_strdup(value);
    if (length == strlen(name) + 2)
        return append_literal(expander, name, literal, **c);
    g_string_append(expander->out, literal);
    return TRUE;
}

static gboolean expand_checkout(Expander *expander, const char **c, size_t length,
                                const char *path) {
    const char *written = *c;
    *c += length;
    g_autofree char *moved = relocated(expander, path, c);
    if (!g_str_equal(moved, path))
        return append_literal(expander, "repo_path", moved, **c);
    g_string_append_len(expander->out, written, *c - written);
    return TRUE;
}

static gboolean is_within_limits(const Expander *expander) {
    const Scope *scope = expander->scope;
    size_t bytes = expander->out->len;
    if (bytes > LIMIT_TEXT_BYTES || expander->placeholders > LIMIT_TEXT_PLACEHOLDERS)
        return fail(expander->error, ERROR_USAGE,
                    "the text expands past the limit of %d MB or %d placeholders",
                    LIMIT_TEXT_BYTES >> 20, LIMIT_TEXT_PLACEHOLDERS);
    return (scope->bytes + bytes <= LIMIT_STEP_BYTES &&
            scope->placeholders + expander->placeholders <= LIMIT_STEP_PLACEHOLDERS) ||
           fail(expander->error, ERROR_USAGE,
                "with this text, the step expands past the limit of %d MB or %d placeholders",
                LIMIT_STEP_BYTES >> 20, LIMIT_STEP_PLACEHOLDERS);
}

static gboolean expand(Expander *expander, const char *text) {
    gboolean expanded = TRUE;
    for (const char *c = text; *c && expanded;) {
        gboolean shell_brace = c > text && c[-1] == '$';
        size_t length = shell_brace ? 0 : placeholder_length(c);
        size_t escaped = !shell_brace && *c == '{' ? placeholder_length(c + 1) : 0;
        const char *checkout = NULL;
        if (escaped && c[escaped + 1] == '}') {
            g_string_append_len(expander->out, c + 1, (gssize)escaped);
            c += escaped + 2;
        } else if (length) {
            expanded = expand_placeholder(expander, &c, length);
        } else if ((checkout = checkout_at(expander->scope, text, c, &length))) {
            expanded = expand_checkout(expander, &c, length, checkout);
        } else {
            size_t plain = 1 + strcspn(c + 1, "{/~$");
            g_string_append_len(expander->out, c, (gssize)plain);
            c += plain;
        }
        expanded = expanded && is_within_limits(expander);
    }
    return expanded;
}

char *template_expand(const char *text, Expansion how, Scope *scope, GError **error) {
    g_autoptr(GString) out = g_string_new(NULL);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(ShellScan) scan = how == EXPAND_SHELL ? shell_scan_new() : NULL;
    Expander expander = {
        .out = out, .scan = scan, .how = how, .scope = scope, .open = open, .error = error};
    gboolean expanded = expand(&expander, text);
    scope->bytes += out->len;
    scope->placeholders += expander.placeholders;
    return expanded ? g_string_free(g_steal_pointer(&out), FALSE) : NULL;
}
