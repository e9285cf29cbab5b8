#include "shell.h"

#include "base/list.h"
#include "base/text.h"
#include "offer.h"

#include <string.h>

/* Manual.cmake makes these from forge.bash and _forge. */
extern const unsigned char bash_script[], zsh_script[];

const char *shell_script(Shell shell) {
    return (const char *)(shell == SHELL_BASH ? bash_script : zsh_script);
}

/* The words of a line that is cut short, of which the last is the one at the cut and may be empty.
 * Sets *quote to the quote that is open there, or to zero. NULL inside a comment. */
static GStrv split(const char *line, char *quote) {
    for (const char *closing = "\0'\"", *end = closing + 3; closing < end; closing++) {
        g_autofree char *whole = g_strdup_printf("%s\001%c", line, *closing);
        g_auto(GStrv) words = NULL;
        int count = 0;
        if (!g_shell_parse_argv(whole, &count, &words, NULL))
            continue;
        char *mark = strrchr(words[count - 1], '\001');
        if (!mark)
            break;
        *mark = '\0';
        *quote = *closing;
        return g_steal_pointer(&words);
    }
    return NULL;
}

/* Text that goes on a line of bash on which `quote` is open, and stays text. */
static void quote_for_bash(GString *answer, const char *text, char quote) {
    size_t start = answer->len;
    for (const char *c = text; *c; c++)
        if (quote == '\'' ? *c == '\'' : quote && *c == '!')
            g_string_append_printf(answer, "%c\\%c%c", quote, *c, quote);
        else if (quote ? quote == '"' && strchr("\"\\$`", *c)
                       : !text_is_shell_word((char[]){*c, 0}))
            g_string_append_printf(answer, "\\%c", *c);
        else
            g_string_append_c(answer, *c);
    /* readline takes a quote at either end for the one that opens or closes the word. */
    if (quote && answer->len > start && answer->str[answer->len - 1] == quote)
        g_string_append_c(answer, quote);
    if (quote && answer->str[start] == quote)
        g_string_insert_c(answer, (gssize)start, quote);
}

/* bash replaces only what follows the last '=', ':' or open quote, and filters nothing. */
static void answer_bash(GString *answer, const Offer *offer, GPtrArray *names, const char *lead,
                        const char *before, const char *replaced) {
    if (!g_str_has_suffix(before, replaced))
        return;
    char quote = 0;
    g_autofree char *head = g_strndup(before, strlen(before) - strlen(replaced));
    g_auto(GStrv) words = split(head, &quote);
    if (!words)
        return;
    const char *kept = words[g_strv_length(words) - 1];
    EACH (char, name, names) {
        g_autofree char *word = g_strconcat(lead, name, NULL);
        if (!g_str_has_prefix(name, offer->typed) || !g_str_has_prefix(word, kept))
            continue;
        quote_for_bash(answer, word + strlen(kept), quote);
        g_string_append_c(answer, '\n');
    }
}

/* For _describe, which filters and quotes. */
static void answer_zsh(GString *answer, const Offer *offer, GPtrArray *names) {
    EACH (char, name, names) {
        for (const char *c = name; *c; c++)
            g_string_append_printf(answer, "%s%c", strchr(":\\", *c) ? "\\" : "", *c);
        const char *description = g_hash_table_lookup(offer->words, name);
        g_string_append(answer, *description ? ":" : "");
        for (const char *c = description; *c; c++)
            g_string_append_c(answer, g_ascii_iscntrl(*c) ? ' ' : *c);
        g_string_append_c(answer, '\n');
    }
}

/* A name with a control character would break the answer's lines, or steer the terminal. */
static GPtrArray *printable_names(const Offer *offer) {
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GPtrArray) all = string_map_keys(offer->words);
    EACH (char, name, all) {
        const char *c = name;
        while (!g_ascii_iscntrl(*c))
            c++;
        if (*name && !*c)
            g_ptr_array_add(names, name);
    }
    return names;
}

/* Adds the words after the one that the cursor is in. */
static void add_later_words(GPtrArray *words, const char *after) {
    g_auto(GStrv) later = split(after, &(char){0});
    for (char **word = later; word && *word; word++)
        if (word != later || g_ascii_isspace(*after))
            g_ptr_array_add(words, g_strdup(*word));
}

char *shell_answer(Host *host, Shell shell, const char *before, const char *after,
                   const char *replaced) {
    static const char *const kinds[] = {"words", "keys", "files", "folders"};
    g_auto(GStrv) earlier = split(before, &(char){0});
    if (!earlier || !earlier[1])
        return g_strdup("");
    g_autoptr(GPtrArray) words = strings_new();
    for (char **word = earlier; *word; word++)
        g_ptr_array_add(words, g_strdup(*word));
    int cursor = (int)words->len - 1;
    const char *word = words->pdata[cursor];
    add_later_words(words, after);
    g_auto(Offer) offer = offer_for(host, (char **)strings_view(words), cursor);
    g_autofree char *lead = g_strndup(word, (gsize)(offer.typed - word));
    g_autoptr(GPtrArray) names = printable_names(&offer);
    if (!names->len && offer.kind < OFFER_FILES)
        return g_strdup("");
    GString *answer = g_string_new(kinds[offer.kind]);
    if (shell == SHELL_BASH) {
        answer_bash(g_string_append_c(answer, '\n'), &offer, names, lead, before, replaced);
    } else {
        g_string_append_printf(answer, "%s%s\n", *lead ? " " : "", lead);
        answer_zsh(answer, &offer, names);
    }
    return g_string_free(answer, FALSE);
}
