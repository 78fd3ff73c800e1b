/* Division and roots built from fma, against this processor's own, which IEEE 754 makes exact. */
#include <math.h>
#include <string.h>

#include "render/opencl/once.h"
#include "render/util.h"
#include "tests/support/device.h"

enum { PAIRS = 1 << 20 };

struct pair {
    float a, b;
};

static struct pair questions[PAIRS], answers[PAIRS];

static float from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool same(float a, float b)
{
    return a == b ? signbit(a) == signbit(b) : isnan(a) && isnan(b);
}

static void assert_exact(void)
{
    struct device_code code = {
        .real_bits = 32,
        .defines = "#define FMA_DIVISION",
        .generated =
            "__kernel void solve(frame_t frame, __global float2 *in, __global float2 *out)\n"
            "{\n"
            "    float2 pair = in[get_global_id(0)];\n"
            "    out[get_global_id(0)] = (float2)(fma_divide(pair.x, pair.y), fma_root(pair.x));\n"
            "}\n"};
    struct plan *plan = must_plan(&view_defaults);
    struct single_run run = {"solve", plan,           questions,     sizeof questions,
                             answers, sizeof answers, .items = PAIRS};
    struct error err;
    if (AWAITED(opencl_run_once(test_device, &code, &run, &err)))
        fail_msg("%s", err.detail);
    plan_release(plan);
    for (size_t i = 0; i < PAIRS; i++) {
        float a = questions[i].a, b = questions[i].b;
        if (!same(answers[i].a, a / b))
            fail_msg("%a / %a is %a, not %a", a, b, a / b, answers[i].a);
        if (!same(answers[i].b, sqrtf(a)))
            fail_msg("the root of %a is %a, not %a", a, sqrtf(a), answers[i].b);
    }
}

static void any_bits_and_the_extremes(void **state)
{
    (void)state;
    static const uint32_t extremes[] = {0,          1,          3,          0x007fffff, 0x00800000,
                                        0x3f7fffff, 0x3f800000, 0x3f800001, 0x3fffffff, 0x40000000,
                                        0x7f7fffff, 0x7f800000, 0x7fc00000};
    uint64_t seed = 1;
    for (size_t i = 0; i < PAIRS; i++) {
        uint32_t bits[2];
        for (int k = 0; k < 2; k++) {
            bits[k] = (uint32_t)random_next(&seed);
            if (random_below(&seed, 4) == 0)
                bits[k] =
                    (bits[k] & 0x80000000) | extremes[random_below(&seed, COUNT_OF(extremes))];
        }
        questions[i] = (struct pair){from_bits(bits[0]), from_bits(bits[1])};
    }
    assert_exact();
}

/* Each quotient is nearly halfway between two denormal numbers, so rounding twice would often err.
 */
static void quotients_near_a_denormal_tie(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (size_t i = 0; i < PAIRS; i++) {
        double tie = ldexp(random_below(&seed, 1U << random_below(&seed, 24)) + 0.5, -149);
        float b = (float)random_between(&seed, 0x1p40, 0x1p41);
        questions[i] = (struct pair){(float)(tie * b), b};
    }
    assert_exact();
}

/* A root depends only on the mantissa and on whether the exponent is odd. */
static void every_root(void **state)
{
    (void)state;
    uint64_t seed = 3;
    for (uint32_t first = 0; first < 1 << 24; first += PAIRS) {
        for (uint32_t i = 0; i < PAIRS; i++)
            questions[i] = (struct pair){from_bits(0x3f800000 + first + i),
                                         (float)random_between(&seed, 1, 2)};
        assert_exact();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bits_and_the_extremes),
        cmocka_unit_test(quotients_near_a_denormal_tie),
        cmocka_unit_test(every_root),
    };
    return cmocka_run_group_tests(tests, open_test_engines, close_test_engines);
}
