/* The memory budget. */
#include "render/memory.h"
#include "tests/support/harness.h"

enum { MB = 1 << 20 };

static struct reservation cached;
static size_t asked;

static bool drop_cached(void *cache, size_t bytes)
{
    bool any = cached.bytes > 0;
    asked = bytes;
    reservation_release(cache);
    return any;
}

static void a_refusal_says_whether_waiting_helps(void **state)
{
    (void)state;
    struct reservation first = {0}, second = {0};
    struct error err;
    memory_set_limit((size_t)10 * MB);
    assert_int_equal(reservation_set(&first, (size_t)6 * MB, "one", &err), STATUS_OK);
    assert_int_equal(reservation_set(&second, (size_t)5 * MB, "two", &err), STATUS_BUSY);
    assert_int_equal(reservation_set(&first, (size_t)11 * MB, "one", &err), STATUS_TOO_LARGE);
    assert_int_equal(memory_reserved(), 6 * MB);

    assert_int_equal(reservation_set(&first, (size_t)5 * MB, "one", &err), STATUS_OK);
    assert_int_equal(reservation_set(&second, (size_t)5 * MB, "two", &err), STATUS_OK);
    reservation_release(&first);
    reservation_release(&second);
    assert_int_equal(memory_reserved(), 0);
}

static void a_cache_gives_way_only_to_what_can_fit(void **state)
{
    (void)state;
    struct reservation wanted = {0};
    struct error err;
    memory_set_limit((size_t)10 * MB);
    struct reclaimer reclaimer = {.reclaim = drop_cached, .cache = &cached};
    memory_add_reclaimer(&reclaimer);
    assert_int_equal(reservation_set(&cached, (size_t)8 * MB, "a cache", &err), STATUS_OK);
    assert_int_equal(reservation_set(&wanted, (size_t)11 * MB, "one", &err), STATUS_TOO_LARGE);
    assert_int_equal(cached.bytes, 8 * MB);

    assert_int_equal(reservation_set(&wanted, (size_t)3 * MB, "one", &err), STATUS_OK);
    assert_int_equal(asked, MB);
    assert_int_equal(memory_reserved(), 3 * MB);
    reservation_release(&wanted);
    memory_remove_reclaimer(&reclaimer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_says_whether_waiting_helps),
        cmocka_unit_test(a_cache_gives_way_only_to_what_can_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
