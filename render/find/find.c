#include "render/find/find.h"

#include "render/deep/program/matrix.h"
#include "render/find/search.h"

enum {
    SIZE_DIGITS = 6,
    /* Enough for its boundary, which takes as many periods as the whole set's takes steps. */
    PERIODS_TO_SHOW = 256,
    LEAST_ITERATIONS = 1024,
    LEAST_LATER_LOG2 = -20,
};

#define FRAME_RADII 2.25 /* the picture's narrow side */
#define PLAIN_WITHIN 1e-4

static char *text_of(struct ext value, size_t digits)
{
    MPFR_DECL_INIT(exact, 53);
    ext_to_mpfr(exact, value);
    return decimal_format(exact, digits);
}

/* To the digit that is worth 2^-depth. */
static char *coordinate_text(const mpfr_t value, long depth)
{
    double digits = mpfr_zero_p(value) ? 0 : (double)(mpfr_get_exp(value) + depth) * M_LN2 / M_LN10;
    return digits < 2 ? strdup("0") : decimal_format(value, (size_t)digits);
}

/* Every digit counts, since a stretch magnifies the entries' rounding by its square. */
static char *transform_text(double a, double b, double d)
{
    char *parts[] = {text_of(ext_of(a), 16), text_of(ext_of(b), 16), text_of(ext_of(d), 16)};
    char *text = NULL;
    if (!parts[0] || !parts[1] || !parts[2] ||
        asprintf(&text, "%s,%s,%s,%s", parts[0], parts[1], parts[1], parts[2]) < 0)
        text = NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        free(parts[i]);
    return text;
}

/* Takes the frame apart into a flip, then a symmetric stretch that keeps areas, then a turn. The
 * set is flipped as the view has the whole set. False if memory ran out. */
static bool orient(struct miniature *out, struct ext_matrix frame, bool flip)
{
    frame = matrix_with_exponent(matrix_scale(frame, ext_div(ext_of(1), mean_stretch(frame))), 0);
    bool mirrors = matrix_determinant(frame).mantissa < 0;
    const double *m = frame.entries;
    double a = m[0], b = mirrors ? -m[1] : m[1], c = m[2], d = mirrors ? -m[3] : m[3];
    double angle = atan2(c - b, a + d), cosine = cos(angle), sine = sin(angle);
    double across = cosine * a + sine * c, shear = cosine * b + sine * d,
           up = cosine * d - sine * b;
    bool plain = fabs(across - up) + fabs(shear) < PLAIN_WITHIN;
    out->flip = flip != mirrors;
    out->rotate = plain ? round(angle * 180e4 / M_PI) / 1e4 + 0.0 : angle * 180 / M_PI;
    return plain || (out->transform = transform_text(across, shear, up));
}

/* Part of the way, a zoom has gone that part of its halvings. */
static struct ext span_for(const struct find_params *params, struct ext size, double radius)
{
    const struct view *view = &params->plan->view;
    const struct geometry *g = &params->plan->geometry;
    double aspect = (double)view->width / view->height;
    struct ext from =
        ext_scale(ext_from_mpfr(g->span), sqrt(g->stretch) * (view->span ? 1 : aspect));
    struct ext to = ext_scale(size, FRAME_RADII * radius * fmax(1, aspect));
    return ext_mul(ext_power(from, 1 - params->depth), ext_power(to, params->depth));
}

static enum status describe(struct finder *finder, const struct nucleus *nucleus,
                            struct miniature *out, struct error *err)
{
    const struct view *view = &finder->params->plan->view;
    if (nucleus->period > finder->form->period &&
        ext_log2(matrix_most(nucleus->cycle.later)) < LEAST_LATER_LOG2)
        return fail(err, STATUS_INVALID, "formula",
                    "the set of period %u in this view cannot be measured, since its orbit passes "
                    "a second critical point: add c last, as in z^6 + c, which has the same set as "
                    "(z^2 + c)^3",
                    nucleus->period);
    struct shape shape = shape_measure(finder, &nucleus->c, &nucleus->origin, &nucleus->cycle);
    struct ext size = mean_stretch(shape.frame);
    uint64_t iterations = MAX((uint64_t)PERIODS_TO_SHOW * nucleus->period, LEAST_ITERATIONS);
    struct miniature miniature = {
        .period = nucleus->period,
        .re = coordinate_text(nucleus->c.re, nucleus->depth),
        .im = coordinate_text(nucleus->c.im, nucleus->depth),
        .size = text_of(size, SIZE_DIGITS),
        .span = text_of(span_for(finder->params, size, shape.radius), SIZE_DIGITS),
        .iterations = MIN(MAX(iterations, view->iterations), VIEW_MAX_ITERATIONS),
    };
    if (!orient(&miniature, shape.frame, view->flip) || !miniature.re || !miniature.im ||
        !miniature.size || !miniature.span) {
        miniature_clear(&miniature);
        return fail_memory(err);
    }
    *out = miniature;
    return STATUS_OK;
}

enum status find_check(const struct plan *plan, struct error *err)
{
    struct deep_form *form = NULL;
    TRY(finder_form(plan, &form, err));
    form_release(form);
    return STATUS_OK;
}

enum status find_miniature(const struct find_params *params, struct miniature *out,
                           struct error *err)
{
    struct finder finder = {0};
    struct nucleus nucleus;
    nucleus_init(&nucleus);
    enum status status = finder_init(&finder, params, err);
    if (status == STATUS_OK)
        status = search_view(&finder, &nucleus, err);
    if (status == STATUS_OK)
        status = describe(&finder, &nucleus, out, err);
    nucleus_clear(&nucleus);
    finder_clear(&finder);
    return status;
}

void miniature_clear(struct miniature *miniature)
{
    free(miniature->re);
    free(miniature->im);
    free(miniature->size);
    free(miniature->span);
    free(miniature->transform);
}
