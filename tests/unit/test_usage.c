/* The table of --public-cpu-seconds, on a clock of the test's own. */
#include "server/http/dispatch/usage.h"
#include "tests/support/harness.h"

static struct usage_table table;

static void an_address_starts_afresh_after_its_minute(void **state)
{
    (void)state;
    usage_find(&table, 7, 1000)->used_ms = 5;
    assert_true(usage_find(&table, 7, 60999)->used_ms == 5);
    assert_true(usage_find(&table, 7 + USAGE_SETS, 60999)->used_ms == 0);
    struct usage *later = usage_find(&table, 7, 61000);
    assert_true(later->used_ms == 0 && later->ends_ms == 121000);
}

static void a_crowd_does_not_free_a_heavy_user(void **state)
{
    (void)state;
    const double now = 1e6;
    usage_find(&table, 3, now)->used_ms = 5000;
    for (uint64_t address = 4; address < 20ULL * USAGE_SETS * USAGE_WAYS; address++) {
        struct usage *usage = usage_find(&table, address, now);
        assert_true(usage->used_ms == 0);
        usage->used_ms = 1;
    }
    assert_true(usage_find(&table, 3, now)->used_ms == 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_starts_afresh_after_its_minute),
        cmocka_unit_test(a_crowd_does_not_free_a_heavy_user),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
