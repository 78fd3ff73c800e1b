/* From a view's text to a plan: decimals, tiles, precision and refusals. */
#include "tests/support/random_view.h"

static struct view tile(uint32_t z, const char *x, const char *y)
{
    struct view view = view_defaults;
    view.width = view.height = TILE_SIDE;
    view.tile_z = z;
    view.tile_x = x;
    view.tile_y = y;
    return view;
}

static void assert_refused(struct view view, enum status status, const char *field)
{
    struct plan *plan = NULL;
    struct error err;
    assert_int_equal(plan_create(&view, &plan, &err), status);
    assert_string_equal(err.field, field);
    assert_null(plan);
}

static void decimals_are_read_as_people_type_them(void **state)
{
    (void)state;
    static const char *const forms[] = {"-12.5",   " -12.50\r\n", "\u221212.5", "-.125E2",
                                        "-125e-1", "-1.25e+001",  "-1.25e 1",   "\u00a0-0012.5"};
    static const char *const refused[] = {"",
                                          "-",
                                          ".",
                                          "1e",
                                          "e5",
                                          "1,5",
                                          "1.2.3",
                                          "nan",
                                          "inf",
                                          "0x10",
                                          "1@2",
                                          "1 2",
                                          "--1",
                                          "1e400",
                                          "1e-400",
                                          "1e99999999999999999999",
                                          "1e-99999999999999999999"};
    struct error err;
    double value = 0;
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        assert_int_equal(decimal_to_double(&value, forms[i], "re", &err), STATUS_OK);
        assert_true(value == -12.5);
    }
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_int_equal(decimal_to_double(&value, refused[i], "re", &err), STATUS_INVALID);
}

static void decimals_are_written_back_as_they_were(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "0",     "4",        "-0.75",
        "1200",  "0.000125", "1.5e-7",
        "-3e20", "12.345",   "1.000000000000000000000000000001e-50000"};
    MPFR_DECL_INIT(value, 200);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct error err;
        assert_int_equal(decimal_parse(value, texts[i], "re", &err), STATUS_OK);
        char *text = decimal_format(value, 40);
        assert_string_equal(text, texts[i]);
        free(text);
    }
}

static void assert_square(struct view view, const char *re, const char *im, const char *span)
{
    struct plan *plan = must_plan(&view);
    assert_string_equal(plan->view.re, re);
    assert_string_equal(plan->view.im, im);
    assert_string_equal(plan->view.span, span);
    plan_release(plan);
}

static void a_tile_becomes_its_exact_square(void **state)
{
    (void)state;
    assert_square(tile(0, "0", "0"), "0", "0", "4");
    assert_square(tile(3, "1", "2"), "-1.25", "0.75", "0.5");
    assert_square(tile(30, "0", "0"), "-1.99999999813735485076904296875",
                  "1.99999999813735485076904296875", "3.7252902984619140625e-9");
    struct view view = tile(1, "0", "0");
    view.re = "0.1";
    view.im = "0.3";
    view.span = "0.4";
    assert_square(view, "0", "0.4", "0.2");
    view.flip = true;
    assert_square(view, "0", "0.2", "0.2");
    view.flip = false;
    view.rotate = 90;
    assert_square(view, "0", "0.2", "0.2");
}

static void tiles_outside_the_square_are_not_found(void **state)
{
    (void)state;
    assert_refused(tile(0, "1", "0"), STATUS_NOT_FOUND, "x");
    assert_refused(tile(3, "7", "8"), STATUS_NOT_FOUND, "y");
    assert_refused(tile(3, "-1", "0"), STATUS_NOT_FOUND, "x");
    assert_refused(tile(3, "1.5", "0"), STATUS_INVALID, "x");
    assert_refused(tile(VIEW_MAX_ZOOM + 1, "0", "0"), STATUS_TOO_LARGE, "z");
}

static void a_zoom_level_has_one_precision_and_one_limit(void **state)
{
    (void)state;
    for (uint32_t z = 1; z < 60; z++) {
        char middle[32];
        snprintf(middle, sizeof middle, "%llu", 1ULL << (z - 1));
        struct view views[] = {tile(z, "0", "0"), tile(z, middle, middle)};
        struct plan *plans[2];
        struct error err;
        for (int i = 0; i < 2; i++)
            assert_int_equal(plan_create(&views[i], &plans[i], &err), STATUS_OK);
        assert_int_equal(plans[0]->view.precision, plans[1]->view.precision);
        assert_int_equal(plans[0]->view.iterations, plans[1]->view.iterations);
        plan_release(plans[0]);
        plan_release(plans[1]);
    }
}

static void a_coarse_precision_is_kept_and_flagged(void **state)
{
    (void)state;
    struct view view = view_defaults;
    view.span = "1e-8";
    for (view.precision = PRECISION_AUTO; view.precision <= PRECISION_F64; view.precision++) {
        struct plan *plan = must_plan(&view);
        assert_int_equal(plan->view.precision, view.precision ?: PRECISION_F64);
        assert_int_equal(plan->precision_exhausted, view.precision == PRECISION_F32);
        plan_release(plan);
    }
}

#define ASSERT_FIELD_REFUSED(member, value, status) \
    do {                                            \
        struct view view = view_defaults;           \
        view.member = value;                        \
        assert_refused(view, status, #member);      \
    } while (0)

static void bad_views_name_their_field(void **state)
{
    (void)state;
    ASSERT_FIELD_REFUSED(width, 0, STATUS_INVALID);
    ASSERT_FIELD_REFUSED(height, VIEW_MAX_SIDE + 1, STATUS_TOO_LARGE);
    ASSERT_FIELD_REFUSED(samples, 17, STATUS_INVALID);
    ASSERT_FIELD_REFUSED(escape_radius, 1.9, STATUS_INVALID);
    ASSERT_FIELD_REFUSED(span, "0", STATUS_INVALID);
    ASSERT_FIELD_REFUSED(span, "-1", STATUS_INVALID);
    ASSERT_FIELD_REFUSED(span_y, "1e-70000", STATUS_TOO_LARGE);
    ASSERT_FIELD_REFUSED(im, "1e31", STATUS_INVALID);
    ASSERT_FIELD_REFUSED(palette, "12345", STATUS_INVALID);
    ASSERT_FIELD_REFUSED(crop, ((struct rect){UINT32_MAX, 0, 2, 2}), STATUS_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_are_read_as_people_type_them),
        cmocka_unit_test(decimals_are_written_back_as_they_were),
        cmocka_unit_test(a_tile_becomes_its_exact_square),
        cmocka_unit_test(tiles_outside_the_square_are_not_found),
        cmocka_unit_test(a_zoom_level_has_one_precision_and_one_limit),
        cmocka_unit_test(a_coarse_precision_is_kept_and_flagged),
        cmocka_unit_test(bad_views_name_their_field),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
