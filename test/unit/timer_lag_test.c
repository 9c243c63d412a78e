#include "unit.h"

#include "os/timer_lag.h"

enum { MS = 1000000, INTERVAL = 2 * MS, KERNEL_TICK = 4 * MS, GREATEST = 2 * KERNEL_TICK };

/*
 * The time that both timers count for a stretch in user mode and one in the kernel, with only one
 * tick of the kernel, at the end.
 */
static int64_t count(struct timer_lag *lag, uint64_t user, uint64_t kernel, bool ticks_in_kernel) {
    uint64_t counted = 0;
    for (uint64_t passed = INTERVAL; passed <= user; passed += INTERVAL) {
        counted += lcg_lag_fine_tick(lag, passed, INTERVAL) ? INTERVAL : 0;
    }
    struct cpu_times passed = {user + kernel, KERNEL_TICK, ticks_in_kernel ? 0 : KERNEL_TICK};
    return (int64_t)(counted + lcg_lag_cpu_tick(lag, passed, passed.exact));
}

START_TEST(a_late_tick_in_the_kernel_does_not_count_user_time_again) {
    struct timer_lag lag = {.greatest = GREATEST};
    ck_assert_int_eq(count(&lag, UINT64_C(146) * MS, 0, true) / MS, 146 + KERNEL_TICK / MS);
}
END_TEST

START_TEST(a_late_tick_counts_a_long_system_call_whole) {
    struct timer_lag lag = {.greatest = GREATEST};
    ck_assert_int_eq((count(&lag, 0, UINT64_C(146) * MS, true) + MS / 2) / MS, 146);
}
END_TEST

START_TEST(the_total_stays_near_the_clock_however_ticks_are_dodged) {
    struct timer_lag lag = {.greatest = GREATEST};
    int64_t ahead = 0;
    for (int round = 0; round < 10000; round++) {
        uint64_t intervals = 2 + random_below(random_below(4) ? 2 : 100);
        uint64_t kernel = random_below(2) ? 0 : random_below((uint32_t)intervals + 1);
        ahead += count(&lag, (intervals - kernel) * INTERVAL, kernel * INTERVAL, random_below(2));
        ahead -= (int64_t)(intervals * INTERVAL);
        ck_assert_int_ge(ahead, -GREATEST);
        ck_assert_int_le(ahead, GREATEST + INTERVAL + KERNEL_TICK);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, a_late_tick_in_the_kernel_does_not_count_user_time_again);
    tcase_add_test(tests, a_late_tick_counts_a_long_system_call_whole);
    tcase_add_test(tests, the_total_stays_near_the_clock_however_ticks_are_dodged);
}
