#include "server/locations/saving.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/memstream.h"
#include "render/util.h"
#include "server/locations/formats.h"
#include "server/locations/locations.h"
#include "server/locations/place.h"
#include "server/request/fields.h"
#include "server/request/request.h"

enum { ZOOM_DIGITS = 36 }; /* more than a height is read to, so that it comes back the same */

void save_real(FILE *file, const char *before, double value, const char *line_end)
{
    char buffer[SCALAR_TEXT_SIZE];
    const char *text = real_text(value + 0.0, buffer); /* -0 + 0 is 0 */
    fprintf(file, "%s%s%s%s", before, text, strpbrk(text, ".e") ? "" : ".0", line_end);
}

static const struct location_format *format_saved_as(const char *name)
{
    size_t length = strlen(name);
    for (const struct location_format *const *format = location_formats; *format; format++) {
        const char *ending = (*format)->ending;
        if (ending && length >= strlen(ending) &&
            !strcasecmp(name + length - strlen(ending), ending))
            return *format;
    }
    return NULL;
}

bool location_can_save(const char *name)
{
    return format_saved_as(name);
}

/* Splits the transform into a mirror, a stretch that keeps areas, a turn and a scale, which it
 * returns. */
static double split_transform(const struct view *view, struct saved_view *saved)
{
    struct view unturned = {.transform = view->transform};
    double m[4];
    for (int column = 0; column < 2; column++) {
        mpfr_t across, down;
        mpfr_inits2(53, across, down, NULL);
        mpfr_set_si(across, !column, MPFR_RNDN);
        mpfr_set_si(down, -column, MPFR_RNDN);
        geometry_orient(across, down, &unturned);
        m[column] = mpfr_get_d(across, MPFR_RNDN);
        m[2 + column] = mpfr_get_d(down, MPFR_RNDN);
        mpfr_clears(across, down, NULL);
    }
    double determinant = m[0] * m[3] - m[1] * m[2], scale = sqrt(fabs(determinant));
    double mirror = copysign(1, determinant);
    double a = m[0] / scale, b = mirror * m[1] / scale, c = m[2] / scale, d = mirror * m[3] / scale;
    double turn = atan2(c - b, a + d), excess = hypot(a - d, b + c) / 2;
    saved->flip = view->flip != (determinant < 0);
    saved->rotate = view->rotate + turn * 180 / M_PI;
    saved->stretch_log2 = asinh(excess) / M_LN2;
    saved->stretch_angle = excess > 0 ? (atan2(b + c, a - d) - turn) * 90 / M_PI : 0;
    return scale;
}

static char *zoom_text(const struct plan *plan, double scale)
{
    MPFR_DECL_INIT(zoom, HEIGHT_BITS);
    struct error ignored;
    if (decimal_parse(zoom, plan->view.span ?: plan->view.span_y, "", &ignored) != STATUS_OK)
        return NULL;
    mpfr_mul_d(zoom, zoom, scale, MPFR_RNDN);
    if (plan->view.span) {
        mpfr_mul_ui(zoom, zoom, plan->view.height, MPFR_RNDN);
        mpfr_div_ui(zoom, zoom, plan->view.width, MPFR_RNDN);
    }
    mpfr_ui_div(zoom, 4, zoom, MPFR_RNDN);
    return decimal_format(zoom, ZOOM_DIGITS);
}

/* Every digit, without the spaces and the pasted minus sign that only we accept. */
static char *plain_decimal(const char *text)
{
    mpfr_t value;
    struct error ignored;
    mpfr_init2(value, (mpfr_prec_t)strlen(text) * 4 + 64);
    bool read = decimal_parse(value, text, "", &ignored) == STATUS_OK;
    char *plain = read ? decimal_format(value, strlen(text)) : NULL;
    mpfr_clear(value);
    return plain;
}

/* Escapes what would end the line's value early. JSON has these only inside strings. */
static char *escaped(char *json)
{
    char *text = json ? malloc(strlen(json) * strlen("\\u0000") + 1) : NULL, *end = text;
    for (const char *c = json; text && *c; c++)
        end += sprintf(end, strchr("'#;", *c) ? "\\u%04x" : "%c", *c);
    free(json);
    return text;
}

static char *extras_text(const struct request *request)
{
    static const char *const native[] = {
        "re",        "im",      "span",       "span_y",        "rotate", "flip",
        "transform", "formula", "iterations", "escape_radius", NULL};
    json_t *extras = request_given_json(request);
    for (const struct field *field = fields; field->name; field++)
        if (!(field->flags & FIELD_DECIDES) || names_hold(native, field->name))
            json_object_del(extras, field->name);
    if (!request->view.iterations) /* the other programs get what it came to */
        json_object_set_new(extras, "iterations", json_string("auto"));
    return escaped(json_to_ascii(extras));
}

static enum status find_steps(const struct request *request, const struct location_format *format,
                              struct saved_view *saved, struct error *err)
{
    static const char *const foreign[] = {"julia_re", "start", "stop"};
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (request_has(request, foreign[i]))
            return fail(err, STATUS_INVALID, foreign[i],
                        "a %s file cannot hold %s: save a PNG, which keeps its request",
                        format->ending, foreign[i]);
    saved->step_count = fold_steps_of(saved->plan->formula, saved->steps);
    if (!saved->step_count)
        return fail(err, STATUS_INVALID, "formula",
                    "a %s file holds only formulas that fold z, raise it to a power and add c: "
                    "save a PNG, which keeps its request",
                    format->ending);
    return STATUS_OK;
}

static enum status write_view(const struct location_format *format, const struct saved_view *saved,
                              char **out, struct error *err)
{
    struct memstream memory;
    FILE *file =
        saved->re && saved->im && saved->zoom && saved->extras ? memstream_open(&memory) : NULL;
    if (!file)
        return fail_memory(err);
    enum status status = format->write(file, saved, err);
    char *text = memstream_close(&memory, status == STATUS_OK);
    TRY(status);
    if (!text)
        return fail_memory(err);
    *out = text;
    return STATUS_OK;
}

enum status location_save(const char *name, const struct request *request, char **out,
                          struct error *err)
{
    const struct location_format *format = format_saved_as(name);
    const struct plan *plan = request->plan;
    struct saved_view saved = {
        .plan = plan,
        .re = plain_decimal(plan->view.re),
        .im = plain_decimal(plan->view.im),
        .extras = extras_text(request),
    };
    saved.zoom = zoom_text(plan, split_transform(&plan->view, &saved));
    enum status status = find_steps(request, format, &saved, err);
    if (status == STATUS_OK)
        status = write_view(format, &saved, out, err);
    free(saved.re);
    free(saved.im);
    free(saved.zoom);
    free(saved.extras);
    return status;
}
