#include "render/geometry.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/util.h"

enum {
    BASIS_BITS = 128,
    GUARD_BITS = 128,
    DEPTH_STEP = 32,
    /* A tile's square is written to this many decimal places more than its depth needs. That is
     * exact to beyond the reach of f64, so the tile has the bytes of a picture of that square. */
    TILE_GUARD_DIGITS = 110,
    TRANSFORM_MAX_LENGTH = 1000,
};
#define MAX_STRETCH 1e14    /* beyond it, f64 cannot tell one side of the picture from the other */
#define MAX_COORDINATE 1e30 /* f32 can still place a sample */

static enum status parse_coordinate(mpfr_t out, mpfr_prec_t bits, const char *text,
                                    const char *field, struct error *err)
{
    mpfr_set_prec(out, bits);
    TRY(decimal_parse(out, text, field, err));
    if (fabs(mpfr_get_d(out, MPFR_RNDZ)) > MAX_COORDINATE)
        return fail(err, STATUS_INVALID, field, "%s must be between -1e30 and 1e30", field);
    return STATUS_OK;
}

static enum status parse_span(mpfr_t out, mpfr_prec_t bits, const char *text, const char *field,
                              struct error *err)
{
    TRY(parse_coordinate(out, bits, text, field, err));
    if (mpfr_sgn(out) <= 0)
        return fail(err, STATUS_INVALID, field, "%s must be greater than 0", field);
    if ((double)mpfr_get_exp(out) < VIEW_MIN_SPAN_EXPONENT * M_LN10 / M_LN2)
        return fail(err, STATUS_TOO_LARGE, field, "%s must be at least 1e%d", field,
                    VIEW_MIN_SPAN_EXPONENT);
    return STATUS_OK;
}

static const char *span_field(const struct view *view)
{
    return view->span ? "span" : "span_y";
}

static const char *span_text(const struct view *view)
{
    return view->span ? view->span : view->span_y;
}

static long reach_log2(const mpfr_t re, const mpfr_t im, const mpfr_t span, double scale)
{
    double centre = fmax(fabs(mpfr_get_d(re, MPFR_RNDN)), fabs(mpfr_get_d(im, MPFR_RNDN)));
    return ilogb(fmax(1, centre + mpfr_get_d(span, MPFR_RNDN) * scale / 2));
}

/* As mpfr_sinu() and mpfr_cosu(), which MPFR 4.1 lacks. Whole quarter turns are taken out first, so
 * that they are exact. */
static void sin_cos_degrees(mpfr_t sine, mpfr_t cosine, double degrees)
{
    int quarters;
    double rest = remquo(degrees, 90, &quarters);
    mpfr_t radians;
    mpfr_init2(radians, mpfr_get_prec(sine) + GUARD_BITS);
    mpfr_const_pi(radians, MPFR_RNDN);
    mpfr_mul_d(radians, radians, rest, MPFR_RNDN);
    mpfr_div_ui(radians, radians, 180, MPFR_RNDN);
    mpfr_sin_cos(sine, cosine, radians, MPFR_RNDN);
    mpfr_clear(radians);
    for (unsigned turned = 0; turned < (unsigned)quarters % 4; turned++) {
        mpfr_swap(sine, cosine);
        mpfr_neg(cosine, cosine, MPFR_RNDN);
    }
    /* IEEE 754's signs for sinPi and cosPi. A program can tell 0 from -0. */
    if (mpfr_zero_p(sine))
        mpfr_set_zero(sine, degrees < 0 ? -1 : 1);
    if (mpfr_zero_p(cosine))
        mpfr_set_zero(cosine, 1);
}

void geometry_turn(mpfr_t x, mpfr_t y, double degrees)
{
    if (degrees == 0)
        return;
    mpfr_t sine, cosine, turned_x;
    mpfr_inits2(mpfr_get_prec(x), sine, cosine, turned_x, NULL);
    sin_cos_degrees(sine, cosine, degrees);
    mpfr_fmms(turned_x, x, cosine, y, sine, MPFR_RNDN);
    mpfr_fmma(y, x, sine, y, cosine, MPFR_RNDN);
    mpfr_swap(x, turned_x);
    mpfr_clears(sine, cosine, turned_x, NULL);
}

/* The caller has initialised the entries, at the precision that it wants. */
static enum status parse_transform(mpfr_t entries[4], const char *text, struct error *err)
{
    char copy[TRANSFORM_MAX_LENGTH + 1], *rest = copy;
    if (snprintf(copy, sizeof copy, "%s", text) > TRANSFORM_MAX_LENGTH)
        return fail(err, STATUS_TOO_LARGE, "transform", "transform may have at most %d bytes",
                    TRANSFORM_MAX_LENGTH);
    size_t count = 0;
    for (; count < 4 && rest; count++)
        TRY(decimal_parse(entries[count], strsep(&rest, ","), "transform", err));
    if (count < 4 || rest)
        return fail(err, STATUS_INVALID, "transform",
                    "transform must be four numbers, such as " PLAIN_TRANSFORM);
    return STATUS_OK;
}

static bool is_plain(const struct view *view)
{
    return strcmp(view->transform, PLAIN_TRANSFORM) == 0;
}

void geometry_orient(mpfr_t across, mpfr_t down, const struct view *view)
{
    if (!view->flip)
        mpfr_neg(down, down, MPFR_RNDN);
    if (!is_plain(view)) {
        mpfr_t m[4];
        struct error never;
        mpfr_inits2(mpfr_get_prec(across), m[0], m[1], m[2], m[3], NULL);
        if (parse_transform(m, view->transform, &never) == STATUS_OK) {
            mpfr_fmma(m[0], m[0], across, m[1], down, MPFR_RNDN);
            mpfr_fmma(down, m[2], across, m[3], down, MPFR_RNDN);
            mpfr_swap(across, m[0]);
        }
        mpfr_clears(m[0], m[1], m[2], m[3], NULL);
    }
    geometry_turn(across, down, view->rotate);
}

/* Finds the transform's singular values: the least and the most that it scales a length by. */
static enum status measure_transform(const struct view *view, double *least, double *most,
                                     struct error *err)
{
    *least = *most = 1;
    if (is_plain(view))
        return STATUS_OK;
    mpfr_t m[4];
    mpfr_inits2(BASIS_BITS, m[0], m[1], m[2], m[3], NULL);
    enum status status = parse_transform(m, view->transform, err);
    double a = mpfr_get_d(m[0], MPFR_RNDN), b = mpfr_get_d(m[1], MPFR_RNDN);
    double c = mpfr_get_d(m[2], MPFR_RNDN), d = mpfr_get_d(m[3], MPFR_RNDN);
    mpfr_fmms(m[0], m[0], m[3], m[1], m[2], MPFR_RNDN);
    *most = (sqrt((a + d) * (a + d) + (b - c) * (b - c)) +
             sqrt((a - d) * (a - d) + (b + c) * (b + c))) /
            2;
    *least = fabs(mpfr_get_d(m[0], MPFR_RNDN)) / *most;
    mpfr_clears(m[0], m[1], m[2], m[3], NULL);
    TRY(status);
    if (!(*least >= 1e-20 && *most <= 1e20 && *most <= *least * MAX_STRETCH))
        return fail(err, STATUS_INVALID, "transform",
                    "transform must not flatten the picture: it may scale by 1e-20 to 1e20, and "
                    "one way by at most 1e14 times as much as the other");
    return STATUS_OK;
}

static enum status parse_tile_index(mpz_t out, const char *text, uint32_t zoom, const char *field,
                                    struct error *err)
{
    const char *digits = text + (text[0] == '-');
    if (!digits[0] || digits[strspn(digits, "0123456789")])
        return fail(err, STATUS_INVALID, field, "%s must be a whole number, not \"%.40s\"", field,
                    text);
    mpz_set_str(out, text, 10);
    if (mpz_sgn(out) < 0 || (mpz_sgn(out) > 0 && mpz_sizeinbase(out, 2) > zoom))
        return fail(err, STATUS_NOT_FOUND, field,
                    "the tile is outside the square: at zoom %u, %s runs from 0 to 2^%u - 1", zoom,
                    field, zoom);
    return STATUS_OK;
}

/* How far the middle of tile `index` is from the middle of the root square. */
static void tile_offset(mpfr_t out, const struct geometry *g, const mpz_t index)
{
    mpfr_set_z(out, index, MPFR_RNDN);
    mpfr_add_d(out, out, 0.5, MPFR_RNDN);
    mpfr_div_2ui(out, out, g->tile_z, MPFR_RNDN);
    mpfr_sub_d(out, out, 0.5, MPFR_RNDN);
    mpfr_mul(out, out, g->root_span, MPFR_RNDN);
}

/* Rounds to decimal places, not to significant digits, so that a sum that cancels gives 0. */
static char *format_places(mpfr_t value, const mpfr_t scale)
{
    mpfr_mul(value, value, scale, MPFR_RNDN);
    mpfr_round(value, value);
    if (mpfr_zero_p(value))
        return decimal_format(value, 1);
    size_t digits = (size_t)((double)mpfr_get_exp(value) * M_LN2 / M_LN10) + 2;
    mpfr_div(value, value, scale, MPFR_RNDN);
    return decimal_format(value, digits);
}

static enum status write_tile_square(struct geometry *g, const struct view *view,
                                     unsigned long places, struct error *err)
{
    mpfr_t re, im, scale;
    mpfr_inits2(mpfr_get_prec(g->root_re), re, im, scale, NULL);
    tile_offset(re, g, g->tile_x);
    tile_offset(im, g, g->tile_y);
    geometry_orient(re, im, view);
    mpfr_add(re, re, g->root_re, MPFR_RNDN);
    mpfr_add(im, im, g->root_im, MPFR_RNDN);

    mpfr_ui_pow_ui(scale, 10, places, MPFR_RNDN);
    g->tile_re = format_places(re, scale);
    g->tile_im = format_places(im, scale);
    mpfr_div_2ui(scale, g->root_span, g->tile_z, MPFR_RNDN);
    g->tile_span = decimal_format(scale, TILE_GUARD_DIGITS);
    mpfr_clears(re, im, scale, NULL);
    return g->tile_re && g->tile_im && g->tile_span ? STATUS_OK : fail_memory(err);
}

static enum status place_tile(struct geometry *g, const struct view *view, struct error *err)
{
    g->tile = true;
    g->tile_z = view->tile_z;
    if (view->tile_z > VIEW_MAX_ZOOM)
        return fail(err, STATUS_TOO_LARGE, "z", "z must be from 0 to %d", VIEW_MAX_ZOOM);
    TRY(parse_tile_index(g->tile_x, view->tile_x, g->tile_z, "x", err));
    TRY(parse_tile_index(g->tile_y, view->tile_y, g->tile_z, "y", err));

    TRY(parse_span(g->root_span, BASIS_BITS, span_text(view), span_field(view), err));
    long depth = MAX(0, -mpfr_get_exp(g->root_span)) + g->tile_z;
    unsigned long places = (unsigned long)((double)depth * M_LN2 / M_LN10) + TILE_GUARD_DIGITS;
    mpfr_prec_t bits = (mpfr_prec_t)((double)places * M_LN10 / M_LN2) + GUARD_BITS;
    TRY(parse_span(g->root_span, bits, span_text(view), span_field(view), err));
    TRY(parse_coordinate(g->root_re, bits, view->re, "re", err));
    TRY(parse_coordinate(g->root_im, bits, view->im, "im", err));
    return write_tile_square(g, view, places, err);
}

static void set_basis(struct geometry *g, const struct view *view)
{
    mpfr_div_2ui(g->re_u, g->spacing, 1, MPFR_RNDN);
    mpfr_set_zero(g->im_u, 1);
    geometry_orient(g->re_u, g->im_u, view);
    mpfr_set_zero(g->re_v, 1);
    mpfr_div_si(g->im_v, g->spacing, -2, MPFR_RNDN);
    geometry_orient(g->re_v, g->im_v, view);
}

/* A map is finest in its innermost row, and reaches as far as its outermost. */
static void measure_map(struct geometry *g, const struct view *view)
{
    int halvings = (int)ceil(view->height / view->map.rows_per_halving);
    double half_diagonal =
        sqrt((double)view->width * view->width + (double)view->height * view->height) / 2;
    mpfr_div_2si(g->span, g->span, halvings, MPFR_RNDN);
    mpfr_div_2si(g->spacing, g->spacing, halvings, MPFR_RNDN);
    g->stretch *= ldexp(view->map.radius, halvings) / half_diagonal;
}

enum status geometry_init(struct geometry *g, const struct view *view, struct error *err)
{
    *g = (struct geometry){0};
    mpfr_inits2(BASIS_BITS, g->re, g->im, g->re_u, g->re_v, g->im_u, g->im_v, g->span, g->spacing,
                g->julia_re, g->julia_im, g->root_re, g->root_im, g->root_span, NULL);
    mpz_inits(g->tile_x, g->tile_y, NULL);
    double least, most;
    TRY(measure_transform(view, &least, &most, err));
    if (view->tile_x)
        TRY(place_tile(g, view, err));

    const char *span = g->tile ? g->tile_span : span_text(view);
    TRY(parse_span(g->span, BASIS_BITS, span, span_field(view), err));
    unsigned long across = view->span ? view->width : view->height;
    mpfr_div_ui(g->spacing, g->span, across * view->samples, MPFR_RNDN);
    set_basis(g, view);
    if (mpfr_get_d(g->span, MPFR_RNDZ) * most > MAX_COORDINATE)
        return fail(err, STATUS_INVALID, "transform", "transform makes the view wider than 1e30");
    mpfr_mul_d(g->span, g->span, least, MPFR_RNDN);
    mpfr_mul_d(g->spacing, g->spacing, least, MPFR_RNDN);
    g->stretch = most / least;
    if (view->map.radius != 0)
        measure_map(g, view);

    long depth = geometry_depth(mpfr_get_exp(g->spacing));
    mpfr_prec_t bits = depth * (view->julia_re ? 2 : 1) + GUARD_BITS;
    TRY(parse_coordinate(g->re, bits, g->tile ? g->tile_re : view->re, "re", err));
    TRY(parse_coordinate(g->im, bits, g->tile ? g->tile_im : view->im, "im", err));
    TRY(parse_coordinate(g->julia_re, bits, view->julia_re ?: "0", "julia_re", err));
    TRY(parse_coordinate(g->julia_im, bits, view->julia_im ?: "0", "julia_im", err));
    g->reach_log2 = g->tile ? reach_log2(g->root_re, g->root_im, g->root_span, most)
                            : reach_log2(g->re, g->im, g->span, g->stretch);
    return STATUS_OK;
}

long geometry_depth(long exponent)
{
    return roundup(MAX(0, -exponent), DEPTH_STEP);
}

void geometry_clear(struct geometry *g)
{
    mpfr_clears(g->re, g->im, g->re_u, g->re_v, g->im_u, g->im_v, g->span, g->spacing, g->julia_re,
                g->julia_im, g->root_re, g->root_im, g->root_span, NULL);
    mpz_clears(g->tile_x, g->tile_y, NULL);
    free(g->tile_re);
    free(g->tile_im);
    free(g->tile_span);
}
