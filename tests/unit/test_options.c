/* The default sizes of the tile cache and the memory budget fit within a cgroup's limit. */
#include <math.h>

#include "render/util.h"
#include "server/options.h"
#include "tests/support/harness.h"

static void the_defaults_leave_room_for_the_program(void **state)
{
    (void)state;
    static const struct {
        double limit_mb;
        uint64_t given_cache, given_work, cache, work;
    } cases[] = {
        {INFINITY, CACHE_MB_UNSET, 0, 256, 2048},
        {4096, CACHE_MB_UNSET, 0, 256, 4096 - 256 - 100},
        {1024, 0, 0, 0, 1024 - 100},
        {1024, 600, 0, 600, 1024 - 600 - 100},
        {1024, CACHE_MB_UNSET, 5000, 256, 5000},
        {256, CACHE_MB_UNSET, 0, 52, 104},
        {64, CACHE_MB_UNSET, 0, 0, 16},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct options options = {.cache_mb = cases[i].given_cache,
                                  .max_memory_mb = cases[i].given_work};
        options_share_memory(&options, cases[i].limit_mb * (1 << 20));
        assert_int_equal(options.cache_mb, cases[i].cache);
        assert_int_equal(options.max_memory_mb, cases[i].work);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_defaults_leave_room_for_the_program)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
