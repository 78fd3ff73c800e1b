/* Smooth colour and supersampling, against the C library's logarithm and the sRGB standard. */
#include <math.h>

#include "render/cpu/engine.h"
#include "render/image/gamma.h"
#include "render/image/palette.h"
#include "tests/support/random_view.h"

static struct engine *cpu;

static double to_linear(double code)
{
    double value = code / 255;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double to_srgb(double linear)
{
    return 255 * (linear <= 0.0031308 ? linear * 12.92 : 1.055 * pow(linear, 1 / 2.4) - 0.055);
}

static void every_code_survives_linear_light(void **state)
{
    (void)state;
    const struct gamma *gamma = gamma_tables();
    for (int code = 0; code < 256; code++)
        assert_int_equal(gamma->to_srgb[gamma->to_linear[code]], code);
}

static void a_pixel_is_the_mean_of_its_samples_in_linear_light(void **state)
{
    (void)state;
    enum {
        SIDE = 32,
        SAMPLES = 4
    }; /* powers of two, so both pictures have the very same samples */
    struct view view = view_defaults;
    view.width = view.height = SIDE * SAMPLES;
    uint32_t *fine = render_view(cpu, &view, OUTPUT_PIXELS);
    view.width = view.height = SIDE;
    view.samples = SAMPLES;
    uint32_t *pixels = render_view(cpu, &view, OUTPUT_PIXELS);
    for (int pixel = 0; pixel < SIDE * SIDE; pixel++) {
        const uint32_t *first = fine + (pixel / SIDE * SIDE * SAMPLES + pixel % SIDE) * SAMPLES;
        for (int shift = 0; shift < 32; shift += 8) {
            double sum = 0;
            for (int i = 0; i < SAMPLES * SAMPLES; i++)
                sum += to_linear(first[i / SAMPLES * SIDE * SAMPLES + i % SAMPLES] >> shift & 255);
            assert_true(fabs((pixels[pixel] >> shift & 255) - to_srgb(sum / SAMPLES / SAMPLES)) <
                        0.8);
        }
    }
    free(fine);
    free(pixels);
}

static void colour_follows_the_smooth_count(void **state)
{
    (void)state;
    enum { WIDTH = 500 };
    struct view view = view_defaults;
    view.re = "1.3";
    view.span = "2";
    view.width = WIDTH;
    view.height = 1;
    view.palette = "#000, #fff";
    view.palette_period = 3;
    view.palette_offset = 0.25;
    struct palette palette;
    struct error err;
    assert_int_equal(palette_fill(&palette, view.palette, false, &err), STATUS_OK);
    uint32_t *pixels = render_view(cpu, &view, OUTPUT_PIXELS);
    for (int i = 0; i < WIDTH; i++) {
        double c = 0.3 + (i + 0.5) * 2 / WIDTH, z = 0;
        int count = 0;
        for (; z <= 256; count++)
            z = z * z + c;
        double cycles = (count - log2(log(z) / log(256))) / 3 + 0.25;
        int expected = (int)(palette.colours[(int)(cycles * PALETTE_SIZE) % PALETTE_SIZE] & 255);
        assert_true(abs((int)(pixels[i] & 255) - expected) <= 1);
    }
    free(pixels);
}

static void a_palette_passes_through_its_stops(void **state)
{
    (void)state;
    static const char *const forms[] = {"ff0000,00ff00,0000ff,112233", "#F00, #0f0, #00F, #123",
                                        "#ff0000 #00ff00 #0000ff #112233,"};
    static const uint8_t stops[][4] = {
        {255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {0x11, 0x22, 0x33, 255}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        struct palette palette;
        struct error err;
        assert_int_equal(palette_fill(&palette, forms[i], false, &err), STATUS_OK);
        for (size_t stop = 0; stop < 4; stop++)
            assert_memory_equal(&palette.colours[stop * PALETTE_SIZE / 4], stops[stop], 4);
    }
}

int main(void)
{
    cpu = cpu_engine_create(isa_best(ISA_AVX512), 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_survives_linear_light),
        cmocka_unit_test(a_pixel_is_the_mean_of_its_samples_in_linear_light),
        cmocka_unit_test(colour_follows_the_smooth_count),
        cmocka_unit_test(a_palette_passes_through_its_stops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
