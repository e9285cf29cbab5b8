#include "base/mask.h"

#include "base/list.h"
#include "base/text.h"

#include <string.h>

#define MASK "***"

enum { SHORTEST_KEY = 12 };

static char *mask_authorities(const char *text) {
    GString *masked = g_string_new(NULL);
    for (const char *scheme; (scheme = strstr(text, "://"));) {
        const char *authority = scheme + 3;
        size_t length = strcspn(authority, "/ \t\r\n");
        const char *at = memrchr(authority, '@', length);
        const char *colon = at ? memchr(authority, ':', (size_t)(at - authority)) : NULL;
        /* Before the @ of a web address, a name alone is a token. */
        gboolean web = scheme - text >= 5 && strncmp(scheme - 5, "https", 5) == 0;
        const char *secret = colon ? colon + 1 : at && web ? authority : NULL;
        g_string_append_len(masked, text, (secret ? secret : authority) - text);
        g_string_append(masked, secret ? MASK : "");
        text = secret ? at : authority;
    }
    return g_string_free(g_string_append(masked, text), FALSE);
}

static gboolean ends_with(const char *start, const char *end, const char *word) {
    size_t length = strlen(word);
    return (size_t)(end - start) >= length && g_ascii_strncasecmp(end - length, word, length) == 0;
}

typedef enum { NAME_PLAIN, NAME_OF_KEY, NAME_OF_PASSWORD } NameKind;

static NameKind kind_of_name(const char *start, const char *end) {
    for (const char *const *key = ARGS("token", "secret", "apikey", "api_key", "api-key",
                                       "access_key", "secret_key", "private_key");
         *key; key++)
        if (ends_with(start, end, *key))
            return NAME_OF_KEY;
    return ends_with(start, end, "password") || ends_with(start, end, "passwd") ? NAME_OF_PASSWORD
                                                                                : NAME_PLAIN;
}

/* To an operator a token is also a piece of text, so a short value or a number is no key. */
static gboolean is_secret(NameKind kind, const char *value, size_t length) {
    return kind == NAME_OF_KEY
               ? length >= SHORTEST_KEY && strspn(value, G_CSET_DIGITS ".,") < length
               : kind == NAME_OF_PASSWORD && length;
}

char *mask_text(const char *text) {
    g_autofree char *first = mask_authorities(text);
    GString *masked = g_string_new(NULL);
    const char *rest = first;
    for (const char *equals = first; (equals = strchr(equals, '=')); equals++) {
        NameKind kind = equals < rest ? NAME_PLAIN : kind_of_name(rest, equals);
        if (kind == NAME_PLAIN)
            continue;
        gboolean quoted = (equals[1] == '\'' || equals[1] == '"') && g_ascii_isgraph(equals[2]);
        const char *value = equals + 1 + quoted;
        size_t length =
            strcspn(value, quoted ? (const char[]){equals[1], '\n', '\0'} : "& \t\r\n'\"");
        g_string_append_len(masked, rest, value - rest);
        gboolean secret = is_secret(kind, value, length);
        g_string_append_len(masked, secret ? MASK : value, secret ? -1 : (gssize)length);
        rest = value + length;
    }
    return g_string_free(g_string_append(masked, rest), FALSE);
}

char *mask_value(const char *name, const char *value) {
    return is_secret(kind_of_name(name, strchr(name, '\0')), value, strlen(value))
               ? g_strdup(MASK)
               : mask_text(value);
}

void mask_json(cJSON *node) {
    if (cJSON_IsString(node))
        text_replace(&node->valuestring,
                     mask_value(node->string ? node->string : "", node->valuestring));
    for (cJSON *child = node->child; child; child = child->next)
        mask_json(child);
}
