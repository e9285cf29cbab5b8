/* cmocka, and the seeded input that the property tests share. Include it last. */
#pragma once

#include "base/file.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <sys/mman.h>

#undef fail
#include <cmocka.h>

#define TEST(name) static void name(G_GNUC_UNUSED void **state)
#define RUN_TESTS(...)                                    \
    int main(void) {                                      \
        const struct CMUnitTest tests[] = {__VA_ARGS__};  \
        return cmocka_run_group_tests(tests, NULL, NULL); \
    }

/* Up to `most` of the pieces, picked at random and joined. */
static inline char *random_text(GRand *random, const char *const *pieces, int most) {
    GString *text = g_string_new(NULL);
    for (int i = g_rand_int_range(random, 0, most + 1); i > 0; i--)
        g_string_append(text,
                        pieces[g_rand_int_range(random, 0, (int)g_strv_length((char **)pieces))]);
    return g_string_free(text, FALSE);
}

/* A file in memory; fd_path() names it. */
static inline Fd file_holding(const char *text, size_t length) {
    Fd fd = memfd_create("test", 0);
    assert_true(fd_write(fd, text, length));
    return fd;
}

static inline double random_normal(GRand *random) {
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
}
