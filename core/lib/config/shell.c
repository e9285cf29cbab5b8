#include "config/shell.h"

#include "base/list.h"
#include "base/text.h"

#include <string.h>

/* What is open at some point of a command. Each is also the character that closes it. */
enum {
    IN_SUBSHELL = ')',
    IN_DOUBLE = '"',
    IN_SINGLE = '\'',
    IN_BACKTICKS = '`',
    IN_PARAMETER = '}',
    IN_SUBSCRIPT = ']',
    IN_ARITHMETIC = 'a', /* One for each open parenthesis. */
    IN_ANSI = 'e',       /* $'...' */
    IN_DOCUMENT = 'h',
    IN_UNKNOWN = '?' /* A comment, or syntax that is not followed here. */
};

/* No scan_one() looks further past where it ends. A longer word is quoted without a look. */
enum { LOOKAHEAD = 8, LONGEST_WORD = 256 };

struct ShellScan {
    const char *start;
    GString *open;
    GPtrArray *delimiters; /* Of the here-documents that start on the next line. */
    size_t settled;        /* The offset that this is the state at. */
};

static char innermost(const GString *open) {
    return (char)(open->len ? open->str[open->len - 1] : IN_SUBSHELL);
}

static gboolean is_name_character(char c) {
    return g_ascii_isalnum(c) || c == '_';
}

static gboolean starts_word(const ShellScan *scanner, const char *c) {
    return c == scanner->start ||
           (strchr(" \t\n;&|()<>", c[-1]) && (c - 1 == scanner->start || c[-2] != '\\'));
}

static const char *enter(ShellScan *scanner, const char *contexts, const char *next) {
    g_string_append(scanner->open, contexts);
    return next;
}

static const char *leave(ShellScan *scanner, const char *next) {
    if (scanner->open->len)
        g_string_truncate(scanner->open, scanner->open->len - 1);
    return next;
}

static const char *give_up(ShellScan *scanner, const char *c) {
    return enter(scanner, (const char[]){IN_UNKNOWN, 0}, c + strlen(c));
}

static const char *scan_delimiter(ShellScan *scanner, const char *c) {
    c += *c == '-';
    c += strspn(c, " \t");
    size_t length = strcspn(c, " \t\n;&|<>()");
    g_autofree char *word = g_strndup(c, length);
    char *delimiter = c[length] ? g_shell_unquote(word, NULL) : NULL;
    if (!delimiter)
        return give_up(scanner, c);
    g_ptr_array_add(scanner->delimiters, delimiter);
    return c + length;
}

/* `c` is at the start of a line. Anything doubtful counts as still inside the document. */
static const char *scan_document_line(ShellScan *scanner, const char *c) {
    const char *end = strchr(c, '\n');
    if (!end)
        return give_up(scanner, c);
    const char *delimiter = scanner->delimiters->pdata[0];
    if (strlen(delimiter) == (size_t)(end - c) && g_str_has_prefix(c, delimiter) && c[-2] != '\\')
        g_ptr_array_remove_index(scanner->delimiters, 0);
    return scanner->delimiters->len ? end + 1 : leave(scanner, end + 1);
}

static const char *scan_dollar(ShellScan *scanner, const char *c) {
    if (c[1] == '(')
        return c[2] == '(' ? enter(scanner, "aa", c + 3) : enter(scanner, ")", c + 2);
    if (c[1] == '{' || c[1] == '[')
        return enter(scanner, (const char[]){c[1] == '{' ? IN_PARAMETER : IN_SUBSCRIPT, 0}, c + 2);
    if (c[1] == '\'' && innermost(scanner->open) != IN_DOUBLE)
        return enter(scanner, "e", c + 2);
    return c[1] == '$' ? c + 2 : c + 1;
}

/* What has a meaning only outside all quotes. */
static const char *scan_plain(ShellScan *scanner, const char *c) {
    if (*c == '\n')
        return enter(scanner, scanner->delimiters->len ? "h" : "", c + 1);
    if (*c == '(')
        return c[1] == '(' ? enter(scanner, "aa", c + 2) : enter(scanner, ")", c + 1);
    if (g_str_has_prefix(c, "<<"))
        return c[2] == '<' ? c + 3 : scan_delimiter(scanner, c + 2);
    if (*c == '[' && c > scanner->start && is_name_character(c[-1]))
        return enter(scanner, (const char[]){IN_SUBSCRIPT, 0}, c + 1);
    if (*c == '#' && starts_word(scanner, c))
        return strchr(c, '\n') ? strchr(c, '\n') : give_up(scanner, c);
    /* The parentheses of its patterns would seem to close a $(...). */
    if (scanner->open->len && g_str_has_prefix(c, "case") && g_ascii_isspace(c[4]) &&
        starts_word(scanner, c))
        return give_up(scanner, c);
    return c + 1;
}

static const char *scan_one(ShellScan *scanner, const char *c) {
    char context = innermost(scanner->open);
    if (context == IN_DOCUMENT)
        return scan_document_line(scanner, c);
    if (*c == '\\' && context != IN_SINGLE)
        return c[1] ? c + 2 : give_up(scanner, c);
    if (*c == (context == IN_ANSI ? '\'' : context == IN_ARITHMETIC ? ')' : context))
        return leave(scanner, c + 1);
    if (context == IN_SINGLE || context == IN_ANSI || context == IN_BACKTICKS)
        return c + 1;
    if (*c == '$')
        return scan_dollar(scanner, c);
    if (*c == '`' || (context != IN_DOUBLE && (*c == '"' || *c == '\'')))
        return enter(scanner, (char[]){*c, '\0'}, c + 1);
    if (context == IN_ARITHMETIC && *c == '(')
        return enter(scanner, "a", c + 1);
    return context == IN_SUBSHELL ? scan_plain(scanner, c) : c + 1;
}

ShellScan *shell_scan_new(void) {
    return g_memdup2(&(ShellScan){NULL, g_string_new(NULL), strings_new(), 0}, sizeof(ShellScan));
}

void shell_scan_free(ShellScan *scan) {
    if (scan->open)
        g_string_free(scan->open, TRUE);
    g_ptr_array_unref(scan->delimiters);
    g_free(scan);
}

/* What is open at the end of the command, the outermost first. The last bytes may read differently
 * once more follows, so a copy reads to the end, and `scan` follows as far as is certain. */
static GString *open_contexts(ShellScan *scan, const GString *command) {
    g_autoptr(ShellScan) copy = shell_scan_new();
    g_string_append(copy->open, scan->open->str);
    g_ptr_array_extend(copy->delimiters, scan->delimiters, strings_copy, NULL);
    copy->start = scan->start = command->str;
    const char *certain = command->str + scan->settled;
    for (const char *c = certain; *c; c = scan_one(copy, c))
        if (command->str + command->len - c > LOOKAHEAD)
            certain = c;
    while (command->str + scan->settled < certain)
        scan->settled = (size_t)(scan_one(scan, command->str + scan->settled) - command->str);
    return g_steal_pointer(&copy->open);
}

static gboolean last_word_has(const GString *command, const char *characters) {
    for (size_t i = command->len; i && !g_ascii_isspace(command->str[i - 1]); i--)
        if (command->len - i == LONGEST_WORD || strchr(characters, command->str[i - 1]))
            return TRUE;
    return FALSE;
}

static gboolean ends_in_parameter(const GString *command) {
    size_t i = command->len;
    while (i && is_name_character(command->str[i - 1]))
        if (command->len - --i == LONGEST_WORD)
            return TRUE;
    return i && command->str[i - 1] == '$';
}

gboolean shell_append_literal(ShellScan *scan, GString *command, const char *value, char next) {
    g_autoptr(GString) open = open_contexts(scan, command);
    gboolean word = text_is_shell_word(value) && !ends_in_parameter(command);
    char context = innermost(open);
    if (strspn(open->str, ")\"'") < open->len) {
        g_string_append(command, value);
        return word || !*value;
    }
    /* Even a plain word could join a brace expansion, a redirection or an assignment. */
    if (word && (context != IN_SUBSHELL || !(strchr(value, '=') || (next && strchr("<>=", next)) ||
                                             last_word_has(command, "~{[")))) {
        g_string_append(command, value);
        return TRUE;
    }
    g_autofree char *quoted = g_shell_quote(value);
    const char *quote = context == IN_DOUBLE ? "\"" : context == IN_SINGLE ? "'" : "";
    g_string_append_printf(command, "%s%s%s", quote, quoted, quote);
    return TRUE;
}

gboolean shell_append_arguments(GString *command, GPtrArray *arguments) {
    if (!arguments->len)
        return TRUE;
    g_autoptr(ShellScan) scan = shell_scan_new();
    g_autoptr(GString) open = open_contexts(scan, command);
    gboolean takes_more =
        !open->len && command->len && !strchr(";&|", command->str[command->len - 1]);
    EACH (char, argument, arguments) {
        g_autofree char *quoted = text_shell_quote(argument);
        g_string_append_printf(command, " %s", quoted);
    }
    return takes_more;
}

static gboolean needs_shell(const char *command) {
    for (const char *c = command; *c; c++) {
        if (*c == '\'' || *c == '"') {
            const char *end = c + 1 + strcspn(c + 1, *c == '"' ? "\"$`\\" : "'");
            if (*end != *c)
                return TRUE;
            c = end;
        } else if (*c != ' ' && !text_is_shell_word((char[]){*c, '\0'})) {
            return TRUE;
        }
    }
    return FALSE;
}

GStrv shell_split(const char *command) {
    /* These exist as programs too, but differ. Any other builtin fails to start, and gets bash. */
    static const char *const builtins[] = {"time", "kill", "pwd", "printf", NULL};
    g_auto(GStrv) words = NULL;
    if (needs_shell(command) || !g_shell_parse_argv(command, NULL, &words, NULL) ||
        strchr(words[0], '=') || g_strv_contains(builtins, words[0]))
        return NULL;
    return g_steal_pointer(&words);
}
