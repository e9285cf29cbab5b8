#include "base/decoder.h"
#include "base/json.h"
#include "base/list.h"
#include "base/mask.h"
#include "base/text.h"

#include "unit.h"

#include <math.h>

TEST(numbers_survive_json) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 5000; i++) {
        double value =
            ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -200, 200));
        g_autoptr(cJSON) number = cJSON_CreateNumber(value);
        g_autofree char *text = json_print(number, FALSE);
        g_autoptr(cJSON) back = json_parse(text, "", NULL);
        assert_true(back->valuedouble == value);
    }
}

TEST(bare_nan_is_a_number_and_quoted_nan_is_text) {
    g_autoptr(cJSON) root =
        json_parse("{\"a\": NaN, \"b\\\"NaN\": \"NaN\", \"c\": -Infinity}", "", NULL);
    assert_true(isnan(json_number(root, "a", 0)));
    assert_string_equal(json_text(root, "b\"NaN", ""), "NaN");
    assert_true(json_number(root, "c", 0) == -INFINITY);
}

TEST(passwords_are_masked) {
    static const char *const cases[][2] = {
        {"http://u:p@ss@h:80/a:b@c x://a:b@c", "http://u:***@h:80/a:b@c x://a:***@c"},
        {"postgres://h/db?user=u&password=secret&x=1", "postgres://h/db?user=u&password=***&x=1"},
        {"postgres://h?sslpassword=a&password=b", "postgres://h?sslpassword=***&password=***"},
        {"host=h password='a b' user=u --password=c",
         "host=h password='***' user=u --password=***"},
        {"git clone https://token@h/r", "git clone https://***@h/r"},
        {"ssh://git@host:22/repo and a@b", "ssh://git@host:22/repo and a@b"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *masked = mask_text(cases[i][0]);
        assert_string_equal(masked, cases[i][1]);
    }
}

TEST(only_a_close_name_is_suggested) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_add(names, "timeout");
    g_ptr_array_add(names, "env");
    g_autofree char *close = text_suggest("TimeOtu", names);
    g_autofree char *far = text_suggest("steps", names);
    assert_string_equal(close, " (did you mean 'timeout'?)");
    assert_string_equal(far, "");
}

TEST(characters_survive_the_ends_of_pieces) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const char *const encodings[] = {"UTF-8", "GB18030", "UTF-16"};
    for (size_t round = 0; round < 12; round++) {
        const char *encoding = encodings[round % G_N_ELEMENTS(encodings)];
        g_autofree char *text =
            random_text(random, (const char *[]){"a", "\n", "é", "算", "😀", NULL}, 300000);
        gsize length = 0;
        g_autofree char *bytes = g_convert(text, -1, encoding, "UTF-8", NULL, &length, NULL);
        g_auto(Fd) file = file_holding(bytes, length);
        g_autofree char *path = fd_path(file);
        g_autofree char *back =
            decoder_read_all(path, encoding == encodings[0] ? NULL : encoding, 1 << 24, NULL);
        assert_true(g_strcmp0(back, text) == 0);
    }
}

RUN_TESTS(cmocka_unit_test(numbers_survive_json),
          cmocka_unit_test(bare_nan_is_a_number_and_quoted_nan_is_text),
          cmocka_unit_test(passwords_are_masked), cmocka_unit_test(only_a_close_name_is_suggested),
          cmocka_unit_test(characters_survive_the_ends_of_pieces))
