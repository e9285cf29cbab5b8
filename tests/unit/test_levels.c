#include "history/levels.h"

#include "unit.h"

#include <stdlib.h>

enum { SERIES = 1000, LENGTH = 200 };

typedef struct {
    double noise, spikes; /* The share of points that are 20% to 60% high. */
    double step;
    guint lasts; /* Zero for ever. */
} World;

static GArray *find(const double *values, guint count) {
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    for (guint i = 0; i < count; i++)
        g_array_append_vals(points, &(Point){.value = values[i]}, 1);
    Trend trend = {.better = FORGE_LOWER_IS_BETTER,
                   .points = points,
                   .shifts = g_array_new(FALSE, FALSE, sizeof(LevelShift))};
    levels_find(&trend, 10, LEVELS_RISK);
    return trend.shifts;
}

static gboolean is_near(const GArray *shifts, guint index, guint at) {
    const LevelShift *shift = &g_array_index(shifts, LevelShift, index);
    return abs((int)shift->at - (int)at) <= 2 && shift->good < at && at <= shift->bad;
}

/* In how many series just the true changes are found, each within two points and in its range. */
static guint count_right(World world) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    guint right = 0;
    for (guint series = 0; series < SERIES; series++) {
        guint at = (guint)g_rand_int_range(random, 5, LENGTH - 5 - (int)world.lasts);
        double values[LENGTH];
        for (guint i = 0; i < LENGTH; i++) {
            gboolean moved = i >= at && (!world.lasts || i < at + world.lasts);
            values[i] = 40 * (1 + world.step * moved) * (1 + world.noise * random_normal(random));
            if (g_rand_double(random) < world.spikes)
                values[i] *= g_rand_double_range(random, 1.2, 1.6);
        }
        g_autoptr(GArray) shifts = find(values, LENGTH);
        guint expected = world.step == 0 ? 0 : world.lasts ? 2 : 1;
        right += shifts->len == expected && (expected < 1 || is_near(shifts, 0, at)) &&
                 (expected < 2 || is_near(shifts, 1, at + world.lasts));
    }
    print_message("noise %g, spikes %g, step %g for %u: %u of %d right\n", world.noise,
                  world.spikes, world.step, world.lasts, right, SERIES);
    return right;
}

TEST(steps_are_found_within_two_points) {
    assert_in_range(count_right((World){.noise = .03, .step = .1}), 950, SERIES);
    assert_in_range(count_right((World){.noise = .03, .step = -.1}), 950, SERIES);
    assert_in_range(count_right((World){.noise = .03, .step = .2, .lasts = 5}), 950, SERIES);
    assert_in_range(count_right((World){.noise = .03, .spikes = .05, .step = .15}), 950, SERIES);
}

TEST(flat_series_raise_no_alarm) {
    assert_in_range(count_right((World){.noise = .03}), 990, SERIES);
    assert_in_range(count_right((World){.noise = .1}), 990, SERIES);
    assert_in_range(count_right((World){.noise = .03, .spikes = .05}), 990, SERIES);
    assert_in_range(count_right((World){.noise = .03, .spikes = .01}), 990, SERIES);
}

#define FIND(...) \
    find((const double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

static void assert_one_at(GArray *found, guint at, double percent) {
    g_autoptr(GArray) shifts = found;
    assert_int_equal(shifts->len, at ? 1 : 0);
    if (at) {
        const LevelShift *shift = &g_array_index(shifts, LevelShift, 0);
        assert_int_equal(shift->at, at);
        assert_true(shift->percent == percent || fabs(shift->percent - percent) < 1);
    }
}

TEST(short_and_exact_series) {
    assert_one_at(FIND(10, 10, 15, 15), 2, 50);
    assert_one_at(FIND(10, 10, 10, 11, 11, 11), 3, 10);
    assert_one_at(FIND(100, 101, 99, 100, 130, 131, 129), 4, 30);
    assert_one_at(FIND(100, 101, 99, 100, 101, 99, 100, 150), 7, 50);
    assert_one_at(FIND(0, 0, 0, 3, 3, 3), 3, INFINITY);
    assert_one_at(FIND(-4, -4, -4, -2, -2), 3, 50);
    assert_one_at(FIND(10, 10, 10, 10, 12, 80, 80), 5, 700);
    assert_one_at(FIND(10, 15), 0, 0);
    assert_one_at(FIND(0, 0, 0, 0), 0, 0);
    assert_one_at(FIND(10, 10, 10, 10.5, 10.5, 10.5), 0, 0);
    assert_one_at(FIND(30, 10, 10, 10, 10), 0, 0);
    assert_one_at(FIND(10, 10, 10, 30, 10, 10, 10), 0, 0);
    assert_one_at(FIND(4, 4, 5, 4, 4, 4, 5, 4, 4, 5, 5, 4, 4, 5), 0, 0);
}

RUN_TESTS(cmocka_unit_test(steps_are_found_within_two_points),
          cmocka_unit_test(flat_series_raise_no_alarm), cmocka_unit_test(short_and_exact_series))
