#include "offer.h"

#include "base/list.h"
#include "names.h"

#include <string.h>

/* A line's first operand is where main() looks for the command. */
static const Command *find_command(char **words, int first, int cursor, int *last) {
    const Command *found =
        command_named(words[first], cursor > first + 1 ? words[first + 1] : NULL);
    *last = found && !g_str_equal(found->name, words[first]) ? first + 1 : first;
    return found;
}

/* The word of each command's name that follows `start`, which is "" or a word and a space. */
static void offer_commands(Offer *offer, const char *start) {
    for (const Command *const *command = commands; *command; command++) {
        if (!g_str_has_prefix((*command)->name, start))
            continue;
        const char *rest = (*command)->name + strlen(start);
        size_t length = strcspn(rest, " ");
        g_autofree char *word = g_strndup(rest, length);
        const char *before = g_hash_table_lookup(offer->words, word);
        g_autofree char *group = g_strconcat(before ? before : "", before ? "; " : "",
                                             rest + length + !!rest[length], NULL);
        string_map_set(offer->words, word, rest[length] ? group : (*command)->summary);
    }
}

static void offer_flags(Offer *offer, const Flag *flags) {
    for (; flags && *flags; flags++) {
        g_autofree char *word = g_strconcat("--", flag_info[*flags].name, NULL);
        string_map_set(offer->words, word, flag_info[*flags].help);
        if (flag_info[*flags].letter && offer->typed[1] == flag_info[*flags].letter &&
            !offer->typed[2])
            string_map_set(offer->words, offer->typed, flag_info[*flags].help);
    }
}

/* The parser keeps pointers into the words, so the one at the cursor is known by its address. */
static const char *value_in(GPtrArray *values, const char *word) {
    if (values)
        EACH (char, value, values)
            if ((guintptr)value - (guintptr)word <= strlen(word))
                return value;
    return NULL;
}

static gboolean offer_flag_value(Asker *asker, const char *word) {
    for (Flag flag = 0; flag < FLAG_COUNT; flag++) {
        const char *value = value_in(asker->arguments->values[flag], word);
        if (!value || !flag_info[flag].value)
            continue;
        asker->offer->typed = value;
        names_offer(asker, flag,
                    flag_info[flag].choices ? flag_info[flag].choices : flag_info[flag].value);
        return TRUE;
    }
    return FALSE;
}

static void offer_operand(Asker *asker, const char *word) {
    g_auto(GStrv) wanted = g_strsplit(asker->command->operands, " ", -1);
    guint index = 0, count = g_strv_length(wanted);
    if (!g_ptr_array_find(asker->arguments->operands, word, &index))
        return;
    if (index >= count && !strstr(asker->command->operands, "...")) {
        if (!*word)
            offer_flags(asker->offer, asker->command->flags);
        return;
    }
    char *name = wanted[MIN(index, count - 1)];
    name += *name == '[';
    name[strcspn(name, ".]")] = '\0';
    names_offer(asker, FLAG_END, name);
}

Offer offer_for(Host *host, char **words, int cursor) {
    const char *word = words[cursor];
    Offer offer = {OFFER_WORDS, string_map_new(), word};
    Arguments arguments = {0};
    Asker asker = {host, NULL, &arguments, &offer};
    int count = (int)g_strv_length(words), first = 0, last = 0, used = 0;
    arguments_parse(&arguments, count, words, NULL, &first, NULL);
    if (first < cursor && (asker.command = find_command(words, first, cursor, &last)))
        arguments_parse(&arguments, count - last, words + last,
                        asker.command->flags ? asker.command->flags : (const Flag[]){FLAG_END},
                        &used, NULL);
    if (offer_flag_value(&asker, word)) {
        /* That is all. */
    } else if (*word == '-') {
        offer_flags(&offer, global_flags);
        offer_flags(&offer, asker.command ? asker.command->flags : NULL);
    } else {
        g_autofree char *start = first < cursor ? g_strconcat(words[first], " ", NULL) : NULL;
        if (cursor <= first + 1)
            offer_commands(&offer, start ? start : "");
        if (asker.command)
            offer_operand(&asker, word);
    }
    arguments_clear(&arguments);
    return offer;
}

void offer_clear(Offer *offer) {
    g_clear_pointer(&offer->words, g_hash_table_unref);
}
