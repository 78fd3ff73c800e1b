/* The arithmetic of the benchmarks. */
#include <mpfr.h>

#include "kernels/cpu/matrix.h"
#include "render/measure/summary.h"
#include "tests/support/harness.h"

enum { MOST_VECTORS = 19 };

/* A product, then three fused multiply-adds, each rounded once to 24 bits. */
static float exact_component(const float *row, const float *vector)
{
    MPFR_DECL_INIT(sum, 24);
    MPFR_DECL_INIT(a, 24);
    MPFR_DECL_INIT(b, 24);
    mpfr_set_zero(sum, 1);
    for (int i = 0; i < 4; i++) {
        mpfr_set_flt(a, row[i], MPFR_RNDN);
        mpfr_set_flt(b, vector[i], MPFR_RNDN);
        mpfr_fma(sum, a, b, sum, MPFR_RNDN);
    }
    return mpfr_get_flt(sum, MPFR_RNDN);
}

static void assert_multiplies(matrix_function *multiply, uint64_t *seed)
{
    for (size_t count = 0; count < MOST_VECTORS; count++) {
        float matrix[16], in[4 * MOST_VECTORS], out[4 * MOST_VECTORS] = {0};
        for (size_t i = 0; i < 4 * MOST_VECTORS; i++)
            in[i] = (float)random_between(seed, -9, 9);
        for (size_t i = 0; i < 16; i++)
            matrix[i] = (float)random_between(seed, -2, 2);
        multiply(matrix, in, out, count);
        for (size_t i = 0; i < 4 * MOST_VECTORS; i++)
            assert_true(out[i] ==
                        (i < 4 * count ? exact_component(matrix + i % 4 * 4, in + i / 4 * 4) : 0));
    }
}

static void every_matrix_kernel_is_exact_and_keeps_within_its_count(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (enum isa isa = 0; isa < ISA_COUNT; isa++) {
        if (!isa_supported(isa))
            continue;
        assert_multiplies(PICK_VARIANT(matrix_kernels, f32, isa)->scalar, &seed);
        assert_multiplies(PICK_VARIANT(matrix_kernels, f32, isa)->simd, &seed);
    }
}

static void a_summary_has_the_middle_and_the_ends(void **state)
{
    (void)state;
    struct summary odd = summarise((double[]){9, 1, 4}, 3);
    assert_true(odd.min == 1 && odd.median == 4 && odd.max == 9 && odd.spread == 2);
    assert_true(summarise((double[]){8, 1, 2, 3}, 4).median == 2.5);
    assert_true(summarise((double[]){0}, 1).spread == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_matrix_kernel_is_exact_and_keeps_within_its_count),
        cmocka_unit_test(a_summary_has_the_middle_and_the_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
