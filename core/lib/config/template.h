/* Placeholders in the config's text. */
#pragma once

#include <glib.h>

typedef enum {
    EXPAND_TEXT,  /* Values go in as they are. */
    EXPAND_SHELL, /* Literal values are quoted for bash. */
    EXPAND_GLOB   /* Literal values are escaped for glob(). */
} Expansion;

typedef enum {
    VALUE_LITERAL,  /* From the command line, a capture or a built-in. */
    VALUE_TEMPLATE, /* From the config's vars: spliced, and expanded in turn. */
    VALUE_PATH      /* A literal path in the user's checkout, to be relocated. */
} ValueKind;

typedef struct Scope Scope;
struct Scope {
    /* The value of a variable, or NULL with an error. */
    char *(*find)(Scope *scope, const char *name, ValueKind *kind, GError **error);
    /* Where a path of the user's checkout is for this step. NULL leaves paths as they are. */
    char *(*relocate)(Scope *scope, const char *path);
    /* The spellings of the checkout's folder, which are relocated wherever the config has them. */
    const char *const *checkouts;
    size_t bytes, placeholders; /* Expanded so far, since a step has limits of its own. */
};

gboolean template_is_name(const char *text);
char *template_expand(const char *text, Expansion how, Scope *scope, GError **error);
