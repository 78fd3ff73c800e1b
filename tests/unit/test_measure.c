/* The arithmetic of the benchmarks, and their charts on a host with a fast card. */
#include <math.h>
#include <string.h>

#include <mpfr.h>

#include "kernels/cpu/matrix.h"
#include "render/measure/summary.h"
#include "server/benchmark/benchmark.h"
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

static void a_crossover_is_where_a_device_wins_for_good(void **state)
{
    (void)state;
    static const double device_ms[] = {9, 1, 3, 1, 1, NAN};
    static const uint32_t expected[] = {0, 32, 0, 128, 128, 0};
    uint32_t crossover = 0;
    for (int i = 0; i < 6; i++) {
        crossover = crossover_after(crossover, 16U << i, device_ms[i], 2);
        assert_int_equal(crossover, expected[i]);
    }
}

/* The points of the chart's last line, which has two. */
static void last_line(const struct benchmark_type *type, const char *answer_text, double points[4])
{
    json_t *answer = json_loads(answer_text, 0, NULL);
    assert_non_null(answer);
    char *svg = NULL, *last = NULL;
    size_t size;
    FILE *out = open_memstream(&svg, &size);
    type->chart(out, answer);
    fclose(out);
    for (char *at = svg; (at = strstr(at, "points=")); at++)
        last = at + strlen("points=");
    if (!last)
        fail_msg("no line in %s", svg);
    for (int i = 0; i < 4; i++)
        points[i] = strtod(last + 1, &last);
    free(svg);
    json_decref(answer);
}

static void a_fast_card_gets_a_logarithmic_axis_and_a_crossover(void **state)
{
    (void)state;
    enum { LEFT = 84, RIGHT = 646, TOP = 84, BOTTOM = 476 }; /* of the plot */
    double points[4];
    last_line(&engines_benchmark,
              "{\"rows\": [{\"engine\": \"single\", \"threads\": 1, \"speedup\": 1},"
              " {\"engine\": \"cpu\", \"threads\": 2, \"speedup\": 2},"
              " {\"engine\": \"opencl:0\", \"speedup\": 316.2}]}",
              points);
    assert_true(points[0] == LEFT && points[2] == RIGHT && points[1] == points[3]);
    assert_float_equal(points[1], BOTTOM - (BOTTOM - TOP) * 2.5 / 3, 0.1);

    last_line(&sizes_benchmark,
              "{\"crossover\": 64, \"rows\": [{\"width\": 16, \"compute_ms\": 0.1},"
              " {\"width\": 256, \"compute_ms\": 7}]}",
              points);
    assert_true(points[0] == (LEFT + RIGHT) / 2.0 && points[2] == points[0]);
    assert_true(points[1] == BOTTOM && points[3] == TOP);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_matrix_kernel_is_exact_and_keeps_within_its_count),
        cmocka_unit_test(a_summary_has_the_middle_and_the_ends),
        cmocka_unit_test(a_crossover_is_where_a_device_wins_for_good),
        cmocka_unit_test(a_fast_card_gets_a_logarithmic_axis_and_a_crossover),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
