#include "base/regex.h"

#include "base/decoder.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/list.h"
#include "base/text.h"
#include "base/watchdog.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum {
    BYTES_PER_EXTRA_MILLISECOND = 50 << 10, /* A long match may take longer. */
    CONTEXT_BYTES = 1024, /* Kept on both sides of a match, for look-behind and numbers. */
    JIT_FROM_BYTES = 16 << 10
};

struct Regex {
    char *pattern;
    pcre2_code *code;
    pcre2_general_context *memory;
    pcre2_match_data *data;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
};

struct RegexMatch {
    const Regex *regex;
    const char *text;
    GPtrArray *groups;
};

/* Rewrites the escape at `c` where PCRE2 reads it differently, and returns its length. */
static size_t translate_escape(const char *c, GString *out) {
    size_t digits = c[1] == 'u' ? 4 : c[1] == 'U' ? 8 : 0;
    if (digits && strspn(c + 2, "0123456789abcdefABCDEF") >= digits) {
        g_string_append_printf(out, "\\x{%.*s}", (int)digits, c + 2);
        return 2 + digits;
    }
    if (c[1] == 'Z' || c[1] == 'v')
        g_string_append(out, c[1] == 'Z' ? "\\z" : "\\x0b");
    else
        g_string_append_len(out, c, 2);
    return 2;
}

static char *translate_from_python(const char *pattern) {
    GString *out = g_string_new(NULL);
    const char *set = NULL; /* The first member of the [set] that is open. */
    for (const char *c = pattern; *c;) {
        if (*c == '\\' && c[1]) {
            c += translate_escape(c, out);
            continue;
        }
        g_string_append_c(out, *c);
        if (*c == '[' && !set)
            set = c + 1 + (c[1] == '^');
        else if (*c == ']' && c != set)
            set = NULL;
        else if (!set && g_str_has_prefix(c, "{,") && c[2 + strspn(c + 2, "0123456789")] == '}')
            g_string_append_c(out, '0');
        c++;
    }
    return g_string_free(out, FALSE);
}

static void set_pcre_error(GError **error, ErrorCode code, const char *what, const char *pattern,
                           int cause) {
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(cause, message, sizeof message);
    error_set(error, code, "%s '%s': %s", what, pattern, (const char *)message);
}

Regex *regex_new(const char *pattern, GError **error) {
    if (strlen(pattern) > LIMIT_PATTERN_BYTES) {
        error_set(error, ERROR_USAGE, "the pattern is longer than the limit of %d bytes",
                  LIMIT_PATTERN_BYTES);
        return NULL;
    }
    g_autofree char *translated = translate_from_python(pattern);
    int cause = 0;
    PCRE2_SIZE offset = 0;
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)translated, PCRE2_ZERO_TERMINATED,
                                     PCRE2_UTF | PCRE2_UCP, &cause, &offset, NULL);
    if (!code) {
        set_pcre_error(error, ERROR_USAGE, "bad pattern", pattern, cause);
        return NULL;
    }
    Regex *regex = g_new0(Regex, 1);
    regex->pattern = g_strdup(pattern);
    regex->code = code;
    regex->memory = pcre2_general_context_create(watchdog_malloc, watchdog_free, NULL);
    regex->data = pcre2_match_data_create_from_pattern(code, regex->memory);
    regex->context = pcre2_match_context_create(regex->memory);
    pcre2_set_match_limit(regex->context, LIMIT_MATCH_STEPS);
    /* The heap doubles by copying. */
    pcre2_set_heap_limit(regex->context, LIMIT_MATCH_MEMORY / 2 >> 10);
    return regex;
}

void regex_free(Regex *regex) {
    pcre2_jit_stack_free(regex->stack);
    pcre2_match_context_free(regex->context);
    pcre2_match_data_free(regex->data);
    pcre2_general_context_free(regex->memory);
    pcre2_code_free(regex->code);
    g_free(regex->pattern);
    g_free(regex);
}

static int group_index(const Regex *regex, const char *group) {
    if (!g_ascii_isdigit(*group))
        return pcre2_substring_number_from_name(regex->code, (PCRE2_SPTR)group);
    long index = strtol(group, NULL, 10);
    return index < (long)pcre2_get_ovector_count(regex->data) ? (int)index : -1;
}

gboolean regex_has_group(const Regex *regex, const char *group) {
    return group_index(regex, group) >= 0;
}

typedef struct {
    Decoder *decoder;
    GString *text;
    size_t from;           /* Where the next attempt starts. */
    gboolean after_return; /* The last byte read was a carriage return. */
    /* PCRE2 limits the steps of one attempt, but not a slow attempt at each byte of a long line. */
    Watchdog watchdog;
} Window;

/* Python reads a program's output with CRLF and CR as LF, and configs rely on that. */
static void unify_line_ends(Window *window, size_t start) {
    char *out = window->text->str + start;
    const char *end = window->text->str + window->text->len;
    if (!window->after_return && !memchr(out, '\r', (size_t)(end - out)))
        return;
    for (const char *in = out; in < end; in++) {
        char c = *in;
        if (c != '\n' || !window->after_return)
            *out++ = (char)(c == '\r' ? '\n' : c);
        window->after_return = c == '\r';
    }
    g_string_truncate(window->text, (gsize)(out - window->text->str));
}

/* Drops what no attempt needs any more, and reads as much again as is left: linear in all. */
static gboolean window_slide(Window *window, const Regex *regex, GError **error) {
    size_t drop = window->from > CONTEXT_BYTES ? window->from - CONTEXT_BYTES : 0;
    while (drop && (window->text->str[drop] & 0xC0) == 0x80)
        drop--;
    g_string_erase(window->text, 0, (gssize)drop);
    window->from -= drop;
    size_t kept = window->text->len;
    if (kept >= LIMIT_MATCH_BYTES)
        return fail(error, ERROR_BROKEN, "pattern '%s' spans more than the limit of %d MB",
                    regex->pattern, LIMIT_MATCH_BYTES >> 20);
    do {
        if (!decoder_read(window->decoder, window->text, error))
            return FALSE;
    } while (window->text->len < MIN(2 * kept, LIMIT_MATCH_BYTES) &&
             !decoder_at_end(window->decoder));
    unify_line_ends(window, kept);
    window->watchdog.milliseconds =
        LIMIT_MATCH_MILLISECONDS + (int)(window->text->len / BYTES_PER_EXTRA_MILLISECOND);
    return TRUE;
}

static void compile_for_speed(Regex *regex) {
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE | PCRE2_JIT_PARTIAL_HARD);
    regex->stack = pcre2_jit_stack_create(32 << 10, LIMIT_MATCH_MEMORY, NULL);
    pcre2_jit_stack_assign(regex->context, NULL, regex->stack);
}

static gboolean refuse_work(const Regex *regex, int limit, const char *unit, GError **error) {
    return fail(error, ERROR_BROKEN,
                "pattern '%s' passes the limit of %d %s on this text; start it with fixed text or "
                "\\b, and repeat nothing that is itself repeated",
                regex->pattern, limit, unit);
}

static gboolean explain_match_error(const Regex *regex, int cause, GError **error) {
    if (cause == PCRE2_ERROR_MATCHLIMIT)
        return refuse_work(regex, LIMIT_MATCH_STEPS, "backtracking steps", error);
    if (cause == PCRE2_ERROR_JIT_STACKLIMIT || cause == PCRE2_ERROR_HEAPLIMIT ||
        cause == PCRE2_ERROR_DEPTHLIMIT)
        return fail(error, ERROR_BROKEN,
                    "pattern '%s' passes the limit of %d MB of memory on this text; repeat a "
                    "[set] or (?s:.), not a group",
                    regex->pattern, LIMIT_MATCH_MEMORY >> 20);
    set_pcre_error(error, ERROR_BROKEN, "cannot match", regex->pattern, cause);
    return FALSE;
}

static gboolean search_windows(Window *window, RegexMatch *match, RegexFound found, void *user,
                               GError **error) {
    const Regex *regex = match->regex;
    const GString *text = window->text;
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(regex->data);
    for (uint32_t after_empty = 0;;) {
        gboolean last = decoder_at_end(window->decoder);
        watchdog_enter(&window->watchdog);
        int result = pcre2_match(regex->code, (PCRE2_SPTR)text->str, text->len, window->from,
                                 PCRE2_NO_UTF_CHECK | after_empty | (last ? 0 : PCRE2_PARTIAL_HARD),
                                 regex->data, regex->context);
        watchdog_leave();
        if (result >= 0 && (last || span[1] + CONTEXT_BYTES <= text->len)) {
            g_ptr_array_set_size(match->groups, 0);
            match->text = text->str;
            if (!found(match, user))
                return TRUE;
            window->from = span[1];
            after_empty = span[0] == span[1] ? PCRE2_NOTEMPTY_ATSTART : 0;
            continue;
        }
        if (result < 0 && result != PCRE2_ERROR_NOMATCH && result != PCRE2_ERROR_PARTIAL)
            return explain_match_error(regex, result, error);
        if (last)
            return TRUE;
        size_t from = result == PCRE2_ERROR_NOMATCH ? text->len : pcre2_get_startchar(regex->data);
        after_empty = from == window->from ? after_empty : 0;
        window->from = from;
        if (!window_slide(window, regex, error))
            return FALSE;
    }
}

static gboolean search_watched(Window *window, RegexMatch *match, RegexFound found, void *user,
                               GError **error) {
    if (sigsetjmp(window->watchdog.escape, 0))
        return refuse_work(match->regex, LIMIT_MATCH_MILLISECONDS, "ms of work", error);
    return search_windows(window, match, found, user, error);
}

gboolean regex_search(Regex *regex, const char *path, const char *encoding, RegexFound found,
                      void *user, GError **error) {
    g_autoptr(Decoder) decoder = decoder_open(path, encoding, error);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GPtrArray) groups = strings_new();
    Window window = {.decoder = decoder, .text = text};
    if (!decoder || !window_slide(&window, regex, error) ||
        !watchdog_start(&window.watchdog, error))
        return FALSE;
    if (text->len >= JIT_FROM_BYTES && !regex->stack)
        compile_for_speed(regex);
    gboolean searched =
        search_watched(&window, &(RegexMatch){regex, NULL, groups}, found, user, error);
    watchdog_stop(&window.watchdog);
    return searched;
}

typedef struct {
    const char *group;
    char **text;
} First;

static gboolean keep_first(RegexMatch *match, void *user) {
    const First *first = user;
    *first->text = g_strdup(regex_match_group(match, first->group));
    return FALSE;
}

gboolean regex_first(const char *pattern, const char *group, const char *path, const char *encoding,
                     char **text, GError **error) {
    *text = NULL;
    g_autoptr(Regex) regex = regex_new(pattern, error);
    return regex && regex_search(regex, path, encoding, keep_first, &(First){group, text}, error);
}

static const PCRE2_SIZE *group_span(const RegexMatch *match, const char *group) {
    int index = group_index(match->regex, group);
    const PCRE2_SIZE *spans = pcre2_get_ovector_pointer(match->regex->data);
    return index < 0 || spans[2 * (size_t)index] == PCRE2_UNSET ? NULL : spans + 2 * (size_t)index;
}

const char *regex_match_group(RegexMatch *match, const char *group) {
    const PCRE2_SIZE *span = group_span(match, group);
    if (!span)
        return NULL;
    char *text = g_strndup(match->text + span[0], span[1] - span[0]);
    g_ptr_array_add(match->groups, text);
    return text;
}

/* A comma continues a number only if the pattern itself did not step over it. */
static gboolean number_goes_on(const char *after, gboolean comma_counts) {
    if (*after == '.' || ((*after == ',' || *after == '_') && comma_counts))
        after++;
    else if (*after == 'e' || *after == 'E')
        after += after[1] == '-' || after[1] == '+' ? 2 : 1;
    return g_ascii_isdigit(*after);
}

static gboolean number_began_earlier(const char *text, size_t start, gboolean sign_counts) {
    char before[3] = {0};
    for (size_t i = 0; i < MIN(start, sizeof before); i++)
        before[i] = g_ascii_tolower(text[start - 1 - i]);
    gboolean sign = before[0] == '-' || before[0] == '+';
    if (sign && before[1] == 'e' && g_ascii_isdigit(before[2]))
        return TRUE;
    if (before[0] == '.' || before[0] == 'e')
        return g_ascii_isdigit(before[1]);
    if (before[0] == ',' || before[0] == '_')
        return sign_counts && g_ascii_isdigit(before[1]) &&
               strspn(text + start, G_CSET_DIGITS) == 3;
    if (before[0] == '-')
        return sign_counts && before[1] != '-' && !g_ascii_isalnum(before[1]);
    return g_ascii_isdigit(before[0]);
}

gboolean regex_match_number(RegexMatch *match, const char *group, double *value, GError **error) {
    const char *text = regex_match_group(match, group);
    if (!text || !text_to_number(text, value))
        return fail(error, ERROR_FAILED, "pattern '%s' captured '%.60s', which is not a number",
                    match->regex->pattern, text ? text : "");
    const PCRE2_SIZE *span = group_span(match, group);
    const PCRE2_SIZE *whole = group_span(match, "0");
    gboolean cut_after =
        !g_ascii_isspace(match->text[span[1] - 1]) &&
        number_goes_on(match->text + span[1], span[1] == whole[1] && !strchr(text, '.'));
    gboolean cut_before =
        !g_ascii_isspace(*text) && number_began_earlier(match->text, span[0], span[0] == whole[0]);
    cut_after |= g_str_equal(text, "0") && g_ascii_tolower(match->text[span[1]]) == 'x' &&
                 g_ascii_isxdigit(match->text[span[1] + 1]);
    if (!cut_after && !cut_before)
        return TRUE;
    static const char number_parts[] = "0123456789.,_xeE+-";
    size_t start = span[0];
    while (cut_before && start && strchr(number_parts, match->text[start - 1]))
        start--;
    return fail(error, ERROR_FAILED,
                "pattern '%s' captured '%s', which is only part of the number '%.*s'; "
                "([-+0-9.eE]+) takes a whole one",
                match->regex->pattern, text,
                (int)MIN(strspn(match->text + start, number_parts), 60), match->text + start);
}
