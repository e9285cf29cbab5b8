/* Quoting, checked against bash itself. */
#include "config/shell.h"

#include "unit.h"

static const char *const awkward[] = {"'", "\"",    "$(echo no)", "`echo no`", "\\", " ", "\n",
                                      ";", "*",     "$HOME",      "a",         "1",  "#", "!",
                                      "~", "{a,b}", "=",          ",",         ")",  NULL};

static char *bash(const char *command) {
    char *out = NULL;
    assert_true(g_spawn_sync(NULL, (char *[]){"bash", "-c", (char *)command, NULL}, NULL,
                             G_SPAWN_SEARCH_PATH, NULL, NULL, &out, NULL, NULL, NULL));
    return out;
}

static gboolean append(GString *command, const char *value, char next) {
    g_autoptr(ShellScan) scan = shell_scan_new();
    return shell_append_literal(scan, command, value, next);
}

TEST(growing_command_reads_as_it_does_from_its_start) {
    static const char *const pieces[] = {"'",     "\"", "$",    "(",  ")", "{",         "}",
                                         "`",     "\\", " ",    "\n", "#", "<",         "<<E\n",
                                         "\nE\n", "E",  "case", "a[", "]", "word word", NULL};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int round = 0; round < 2000; round++) {
        g_autoptr(ShellScan) scan = shell_scan_new();
        g_autoptr(GString) command = g_string_new(NULL);
        for (int part = 0; part < 12; part++) {
            g_autofree char *text = random_text(random, pieces, 3);
            g_autoptr(GString) fresh = g_string_new(g_string_append(command, text)->str);
            const char *value = g_rand_boolean(random) ? "" : "a b";
            assert_int_equal(shell_append_literal(scan, command, value, ' '),
                             append(fresh, value, ' '));
            assert_string_equal(command->str, fresh->str);
        }
    }
}

TEST(value_stays_text_wherever_it_is_accepted) {
    /* Each pair prints "<value>." when the value stands between its halves. */
    static const char *const around[][2] = {
        {"printf %s ", "."},
        {"printf %s \"", ".\""},
        {"printf %s '", ".'"},
        {"E=; printf %s $E", "."},
        {"E=; printf %s \"$E", ".\""},
        {"printf %s \"$(printf %s ", ".)\""},
        {"printf %s \"$(printf %s \"$(printf %s '", ".')\")\""},
        {": it\\'s \"'\" '\"' $'\\'' ${#} $((1 << (2))) `:`; printf %s ", "."},
        {": # it's a comment\nprintf %s ", "."},
        {": <<'END'\nit's \"\nEND\nprintf %s \"", ".\""},
        {": a\\ #'\n'; (printf %s ", ".)"},
        {"case a in a) printf %s ", ".;; esac"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (size_t round = 0; round < 25 * G_N_ELEMENTS(around); round++) {
        const char *const *halves = around[round % G_N_ELEMENTS(around)];
        g_autofree char *value = random_text(random, awkward, 4);
        g_autoptr(GString) command = g_string_new(halves[0]);
        assert_true(append(command, value, *halves[1]));
        g_autofree char *printed = bash(g_string_append(command, halves[1])->str);
        g_autofree char *expected = g_strconcat(value, ".", NULL);
        assert_string_equal(printed, expected);
    }
}

TEST(value_is_refused_where_no_quoting_holds) {
    static const char *const starts[] = {"echo `echo ",
                                         "cat <<E\n",
                                         "cat <<-E\nx\n",
                                         "echo ${x:-",
                                         "echo $((",
                                         "((",
                                         "a[",
                                         "echo $'",
                                         "echo # ",
                                         "echo \\",
                                         "echo \"$(case a in a) echo ",
                                         "echo \"`echo '"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        g_autoptr(GString) plain = g_string_new(starts[i]);
        g_autoptr(GString) spaced = g_string_new(starts[i]);
        assert_true(append(plain, "42", ' '));
        assert_false(append(spaced, "4 2", ' '));
    }
}

TEST(direct_run_has_the_words_that_bash_would_make) {
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    int direct = 0;
    while (direct < 100) {
        g_autofree char *rest = random_text(
            random, (const char *[]){"a", " ", "'", "\"", "=", "#", "~", "*", "\\", "-", "$", NULL},
            8);
        g_autofree char *command = g_strconcat("/usr/bin/printf %s, x ", rest, NULL);
        g_auto(GStrv) words = shell_split(command);
        if (!words)
            continue;
        direct++;
        g_autofree char *joined = g_strjoinv(",", words + 2);
        g_autofree char *expected = g_strconcat(joined, ",", NULL);
        g_autofree char *printed = bash(command);
        assert_string_equal(printed, expected);
    }
}

RUN_TESTS(cmocka_unit_test(growing_command_reads_as_it_does_from_its_start),
          cmocka_unit_test(value_stays_text_wherever_it_is_accepted),
          cmocka_unit_test(value_is_refused_where_no_quoting_holds),
          cmocka_unit_test(direct_run_has_the_words_that_bash_would_make))
