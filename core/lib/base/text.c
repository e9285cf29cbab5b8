#include "base/text.h"

#include "base/list.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { DIGEST_DIGITS = 24, LONGEST_TYPO = 64, LONGEST_NAME = 120, LONGEST_LISTED = 100 };

char *text_from_number(double value) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], value), NULL) == value)
            break;
    return g_strdup(text);
}

gboolean text_to_number(const char *text, double *value) {
    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    if (end == text || strpbrk(text, "xX"))
        return FALSE;
    while (g_ascii_isspace(*end))
        end++;
    return *end == '\0';
}

char *text_from_seconds(double seconds) {
    long whole = lround(seconds);
    if (whole < 60)
        return g_strdup_printf("%.1fs", seconds);
    if (whole < 3600)
        return g_strdup_printf("%ldm %02lds", whole / 60, whole % 60);
    return g_strdup_printf("%ldh %02ldm", whole / 3600, whole / 60 % 60);
}

/* Edits between two short names; case is free and swapping neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t cost[LONGEST_TYPO + 1][LONGEST_TYPO + 1];
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i && j) {
                best =
                    cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
                best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    return cost[a_length][b_length];
}

char *text_suggest(const char *typed, GPtrArray *names) {
    size_t length = strlen(typed);
    size_t fewest = length / 3 + 2;
    const char *closest = NULL;
    EACH (char, name, names) {
        if (length > LONGEST_TYPO || strlen(name) > LONGEST_TYPO)
            continue;
        size_t edits = edit_distance(typed, length, name, strlen(name));
        if (edits < fewest && edits < length) {
            fewest = edits;
            closest = name;
        }
    }
    return closest ? g_strdup_printf(" (did you mean '%s'?)", closest) : g_strdup("");
}

char *text_offer(const char *typed, const char *label, GPtrArray *names) {
    g_autofree char *suggestion = text_suggest(typed, names);
    if (*suggestion)
        return g_steal_pointer(&suggestion);
    g_autofree char *list = text_list(names, 30);
    return g_strdup_printf("; %s: %s", label, list);
}

char *text_list(GPtrArray *names, guint most) {
    GString *list = g_string_new(names->len ? "" : "none");
    for (guint i = 0; i < MIN(names->len, most); i++) {
        const char *name = names->pdata[i];
        g_string_append_printf(list, "%s%.*s%s", i ? ", " : "", LONGEST_LISTED, name,
                               strlen(name) > LONGEST_LISTED ? "..." : "");
    }
    if (names->len > most)
        g_string_append_printf(list, " and %u more", names->len - most);
    return g_string_free(list, FALSE);
}

gboolean text_is_file_name(const char *name) {
    for (const char *c = name; *c; c++)
        if (*c == '/' || g_ascii_iscntrl(*c))
            return FALSE;
    return *name && *name != '.' && strlen(name) <= LONGEST_NAME;
}

gboolean text_is_shell_word(const char *text) {
    for (const char *c = text; *c; c++)
        if (!g_ascii_isalnum(*c) && !strchr("_-+=.,/:@%", *c) && (guchar)*c < 0x80)
            return FALSE;
    return *text != '\0';
}

char *text_shell_quote(const char *text) {
    return text_is_shell_word(text) ? g_strdup(text) : g_shell_quote(text);
}

char *text_fold_name(const char *name) {
    char *folded = g_malloc(strlen(name) + 1);
    char *end = folded;
    for (; *name; name++)
        if (*name != '_' && *name != '-')
            *end++ = g_ascii_tolower(*name);
    *end = '\0';
    return folded;
}

gboolean text_matches(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_NOESCAPE) == 0;
}

char *text_digest(const char *first, ...) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    va_list parts;
    va_start(parts, first);
    for (const char *part = first; part; part = va_arg(parts, const char *))
        g_checksum_update(sum, (const guchar *)part, (gssize)strlen(part) + 1);
    va_end(parts);
    return g_strndup(g_checksum_get_string(sum), DIGEST_DIGITS);
}

void text_replace(char **slot, char *text) {
    g_free(*slot);
    *slot = text;
}

char *text_random_id(void) {
    guint64 bits = 0;
    if (getentropy(&bits, sizeof bits) != 0)
        g_error("no random numbers");
    return g_strdup_printf("%016" G_GINT64_MODIFIER "x", bits);
}

char *text_timestamp(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    return g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%f%:z");
}
