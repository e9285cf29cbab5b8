#include "base/list.h"
#include "base/student.h"
#include "results/compare.h"

#include "unit.h"

#include <math.h>

TEST(t_quantiles_are_those_of_the_tables) {
    static const double table[][3] = {{0.975, 1, 12.7062},  {0.975, 4, 2.77645},
                                      {0.995, 30, 2.75000}, {0.05, 10, -1.81246},
                                      {0.9995, 2, 31.5991}, {0.975, 1e6, 1.95997}};
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        double t = student_quantile(table[i][0], table[i][1]);
        assert_true(fabs(t - table[i][2]) < 1e-4);
        assert_true(fabs(student_cdf(t, table[i][1]) - table[i][0]) < 1e-9);
    }
}

static Measurement *measure(GRand *random, guint operators, guint runs, double mean, double noise) {
    Measurement *measurement = measurement_new();
    for (guint op = 0; op < operators; op++) {
        g_autofree char *name = g_strdup_printf("op%u", op);
        GArray *samples = g_array_set_size(
            measurement_set(measurement, name, 0, "us", FORGE_LOWER_IS_BETTER)->samples, runs);
        for (guint i = 0; i < runs; i++)
            g_array_index(samples, double, i) = mean * (1 + noise * random_normal(random));
    }
    return measurement;
}

static GPtrArray *compare(GRand *random, guint operators, guint runs, double factor,
                          const Judging *judging) {
    g_autoptr(Measurement) before = measure(random, operators, runs, 100, 0.05);
    g_autoptr(Measurement) after = measure(random, operators, runs, 100 * factor, 0.05);
    return compare_measurements(before, after, judging);
}

TEST(many_unchanged_operators_rarely_raise_an_alarm) {
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (int paired = 0; paired < 2; paired++) {
        guint alarms = 0;
        for (guint round = 0; round < 100; round++) {
            /* With no smallest size, the interval alone must hold the alarms back. */
            g_autoptr(GPtrArray) changes = compare(
                random, 500, 3 + round % 4, 1, &(Judging){0, COMPARE_RISK, AGGREGATE_AVG, paired});
            alarms += compare_count(changes, VERDICT_REGRESSED) ? 1 : 0;
        }
        assert_in_range(alarms, 0, 5);
    }
}

TEST(interval_holds_the_true_change_as_often_as_it_says) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    for (int paired = 0; paired < 2; paired++) {
        guint held = 0, regressed = 0;
        for (int round = 0; round < 1000; round++) {
            g_autoptr(GPtrArray) changes =
                compare(random, 1, 8, 1.2, &(Judging){10, COMPARE_RISK, AGGREGATE_AVG, paired});
            const Change *change = changes->pdata[0];
            held += change->low < 20 && 20 < change->high ? 1 : 0;
            regressed += compare_count(changes, VERDICT_REGRESSED);
        }
        assert_in_range(held, 925, 975);
        assert_in_range(regressed, 980, 1000);
    }
}

TEST(single_runs_are_judged_by_size_and_direction) {
    static const struct {
        double before, after;
        forge_direction better;
        Verdict verdict;
    } cases[] = {{10, 11, FORGE_LOWER_IS_BETTER, VERDICT_REGRESSED},
                 {10, 10.9, FORGE_LOWER_IS_BETTER, VERDICT_SAME},
                 {10, 11, FORGE_HIGHER_IS_BETTER, VERDICT_IMPROVED},
                 {-10, -5, FORGE_LOWER_IS_BETTER, VERDICT_REGRESSED},
                 {0, 0, FORGE_LOWER_IS_BETTER, VERDICT_SAME},
                 {0, 1, FORGE_LOWER_IS_BETTER, VERDICT_REGRESSED},
                 {10, 99, FORGE_NO_DIRECTION, VERDICT_NONE}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Measurement) before = measurement_new();
        g_autoptr(Measurement) after = measurement_new();
        measurement_set(before, "op", cases[i].before, "", cases[i].better);
        measurement_set(after, "op", cases[i].after, "", cases[i].better);
        g_autoptr(GPtrArray) changes =
            compare_measurements(before, after, &(Judging){10, COMPARE_RISK, AGGREGATE_AVG, FALSE});
        assert_int_equal(compare_count(changes, cases[i].verdict), 1);
    }
}

RUN_TESTS(cmocka_unit_test(t_quantiles_are_those_of_the_tables),
          cmocka_unit_test(many_unchanged_operators_rarely_raise_an_alarm),
          cmocka_unit_test(interval_holds_the_true_change_as_often_as_it_says),
          cmocka_unit_test(single_runs_are_judged_by_size_and_direction))
