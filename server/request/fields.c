#include "server/request/fields.h"

#include <ctype.h>
#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "render/util.h"
#include "server/options.h"
#include "server/record.h"
#include "server/request/values.h"

#define AT(member) offsetof(struct request, member)

/* clang-format off */
const struct field fields[] = {
    {"re", FIELD_DECIMAL, AT(view.re), FIELD_DECIDES | FIELD_COORDINATE,
     .help = "real part of the centre, of any length (-0.5)"},
    {"im", FIELD_DECIMAL, AT(view.im), FIELD_DECIDES | FIELD_COORDINATE,
     .help = "imaginary part of the centre (0)"},
    {"span", FIELD_DECIMAL, AT(view.span), FIELD_DECIDES, .rival = "span_y",
     .help = "width of the view in the plane (3.5)"},
    {"span_y", FIELD_DECIMAL, AT(view.span_y), FIELD_DECIDES, .rival = "span",
     .help = "its height instead"},
    {"rotate", FIELD_REAL, AT(view.rotate), FIELD_DECIDES, .min = -DBL_MAX, .max = DBL_MAX,
     .help = "degrees that the sample grid turns anticlockwise"},
    {"flip", FIELD_BOOL, AT(view.flip), FIELD_DECIDES,
     .help = "the imaginary axis points down"},
    {"transform", FIELD_WORD, AT(view.transform), FIELD_DECIDES,
     .placeholder = "A,B,C,D", .help = "a matrix that stretches or skews the view (1,0,0,1)"},
    {"width", FIELD_INTEGER, AT(view.width), FIELD_DECIDES | FIELD_SIZE,
     .min = 1, .max = VIEW_MAX_SIDE, .help = "in pixels"},
    {"height", FIELD_INTEGER, AT(view.height), FIELD_DECIDES | FIELD_SIZE,
     .min = 1, .max = VIEW_MAX_SIDE, .help = "in pixels"},
    {"crop", FIELD_RECT, AT(view.crop), FIELD_DECIDES,
     .help = "only these pixels of the whole"},
    {"samples", FIELD_INTEGER, AT(view.samples), FIELD_DECIDES, .min = 1, .max = VIEW_MAX_SAMPLES,
     .zero = "auto", .help = "samples along each side of a pixel, or auto"},
    {"jitter", FIELD_BOOL, AT(view.jitter), FIELD_DECIDES,
     .help = "samples move within their cells, which hides moire"},
    {"iterations", FIELD_LONG, AT(view.iterations), FIELD_DECIDES | FIELD_SIZE,
     .min = 1, .max = VIEW_MAX_ITERATIONS, .zero = "auto", .help = "the iteration limit"},
    {"escape_radius", FIELD_REAL, AT(view.escape_radius), FIELD_DECIDES, .min = 2, .max = 1e6,
     .help = "an orbit beyond it has escaped"},
    {"formula", FIELD_TEXT, AT(view.formula), FIELD_DECIDES,
     .help = "burning_ship, tricorn, or such as z^3 + c (mandelbrot)"},
    {"start", FIELD_TEXT, AT(view.start), FIELD_DECIDES,
     .help = "a program of c that gives the first z (0)"},
    {"stop", FIELD_TEXT, AT(view.stop), FIELD_DECIDES,
     .help = "ends an orbit, such as abs(z - previous) < 1e-6"},
    {"julia_re", FIELD_DECIMAL, AT(view.julia_re), FIELD_DECIDES | FIELD_COORDINATE,
     .help = "real part of a Julia set's c"},
    {"julia_im", FIELD_DECIMAL, AT(view.julia_im), FIELD_DECIDES | FIELD_COORDINATE,
     .help = "its imaginary part"},
    {"palette", FIELD_WORD, AT(view.palette), FIELD_DECIDES,
     .placeholder = "NAME|STOPS", .help = "a name, or stops such as 000764,edffff (classic)"},
    {"palette_period", FIELD_REAL, AT(view.palette_period), FIELD_DECIDES,
     .min = 1e-6, .max = 1e9, .zero = "auto", .help = "how much of the scale makes one cycle"},
    {"palette_offset", FIELD_REAL, AT(view.palette_offset), FIELD_DECIDES,
     .min = -DBL_MAX, .max = DBL_MAX, .help = "cycles by which the palette is shifted"},
    {"palette_scale", FIELD_CHOICE, AT(view.palette_scale), FIELD_DECIDES,
     .choices = palette_scale_names, .help = "linear, sqrt, log, distance or histogram"},
    {"interior", FIELD_WORD, AT(view.interior), FIELD_DECIDES,
     .placeholder = "RRGGBB", .help = "colour of unescaped samples; 8 digits give alpha (000000)"},
    {"shading", FIELD_CHOICE, AT(view.shading), FIELD_DECIDES, .choices = shading_names,
     .help = "none, outline, relief or both"},
    {"light", FIELD_REAL, AT(view.light), FIELD_DECIDES, .min = -DBL_MAX, .max = DBL_MAX,
     .help = "where the relief is lit from, in degrees from the right"},
    {"shading_strength", FIELD_REAL, AT(view.shading_strength), FIELD_DECIDES, .min = 0, .max = 1,
     .help = "of the outline and the relief, from 0 to 1"},
    {"color", FIELD_TEXT, AT(view.color), FIELD_DECIDES,
     .help = "a colour program, such as rgb(n/50, n/100, n/200)"},
    {"precision", FIELD_CHOICE, AT(view.precision), FIELD_DECIDES, .choices = precision_names,
     .help = "auto, f32, f64, deep or deep32"},
    {"math", FIELD_CHOICE, AT(view.math), FIELD_DECIDES, .choices = math_names,
     .help = "strict, or relaxed to let engines approximate"},
    {"shortcuts", FIELD_BOOL, AT(view.shortcuts), FIELD_DECIDES,
     .help = "false performs every iteration of every sample"},
    {"engine", FIELD_WORD, AT(engine), 0, .max = 32,
     .help = "single, cpu, opencl, opencl:N, gpu, all or auto"},
    {"threads", FIELD_INTEGER, AT(threads), 0, .min = 1, .max = MAX_THREADS, .zero = "all",
     .help = "cores that the CPU engine may use"},
    {"format", FIELD_ENCODER, AT(encoder), FIELD_ENCODES, .help = NULL /* the formats */},
    {"bits", FIELD_INTEGER, AT(view.bits), FIELD_DECIDES, .min = 8, .max = 16,
     .help = "8 or 16, for each channel of a PNG"},
    {"dpi", FIELD_REAL, AT(view.dpi), FIELD_DECIDES, .min = 1, .max = 65535,
     .help = "pixels in an inch of print, for png and jpeg"},
    {"quality", FIELD_INTEGER, AT(quality), FIELD_ENCODES, .min = 1, .max = 100,
     .help = "of jpeg and webp; 100 is lossless for webp"},
    {"channels", FIELD_WORD, AT(view.channels), FIELD_ENCODES,
     .placeholder = "A,B", .help = "of npy: count, smooth, z, distance, slope (count,smooth)"},
    {"compression", FIELD_CHOICE, AT(compression), FIELD_ENCODES, .choices = compression_names,
     .help = "fast, or small to spend time for size"},
    {"stream", FIELD_BOOL, AT(stream), 0,
     .help = "over HTTP, send rows as they finish"},
    {"reuse", FIELD_BOOL, AT(reuse), 0,
     .help = "keep the samples, so that other colours need no iterating"},
    {"id", FIELD_NAME, AT(id), 0, .max = RUN_ID_SIZE - 1,
     .help = "the run's name"},
    {"label", FIELD_TEXT, AT(label), 0, .max = 4096,
     .help = "free text kept with the run"},
    {0},
};
/* clang-format on */

_Static_assert(COUNT_OF(fields) <= REQUEST_MAX_FIELDS, "raise REQUEST_MAX_FIELDS");

void request_init(struct request *request)
{
    *request = (struct request){.view = view_defaults,
                                .engine = "auto",
                                .encoder = &png_encoder,
                                .quality = DEFAULT_QUALITY};
}

static void *value_in(struct request *request, const struct field *field)
{
    return (char *)request + field->offset;
}

static const void *value_of(const struct request *request, const struct field *field)
{
    return (const char *)request + field->offset;
}

static size_t value_size(const struct field *field)
{
    static const size_t sizes[] = {
        [FIELD_INTEGER] = sizeof(uint32_t), [FIELD_LONG] = sizeof(uint64_t),
        [FIELD_REAL] = sizeof(double),      [FIELD_BOOL] = sizeof(bool),
        [FIELD_CHOICE] = sizeof(unsigned),  [FIELD_RECT] = sizeof(struct rect),
        [FIELD_ENCODER] = sizeof(void *),
    };
    return field_is_text(field) ? sizeof(char *) : sizes[field->type];
}

const struct field *field_find(const char *name)
{
    for (const struct field *field = fields; field->name; field++)
        if (strcmp(field->name, name) == 0)
            return field;
    return NULL;
}

enum status fail_unknown_field(struct error *err, const char *name, const char *const *others)
{
    /* What other programs call things, where the nearest spelling is no help. */
    static const struct {
        const char *name, *advice;
    } foreign[] = {
        {"zoom", "give \"span\", the view's width in the plane"},
        {"size", "give \"width\" and \"height\""},
        {"center", "give \"re\" and \"im\""},
        {"centre", "give \"re\" and \"im\""},
        {"real", "give \"re\""},
        {"imag", "give \"im\""},
        {"maxiter", "give \"iterations\""},
        {"max_iterations", "give \"iterations\""},
        {"max_iter", "give \"iterations\""},
        {"request", "send the object that it holds"},
    };
    for (size_t i = 0; i < COUNT_OF(foreign); i++)
        if (strcasecmp(name, foreign[i].name) == 0)
            return fail(err, STATUS_INVALID, name, "\"%s\" is unknown: %s", name,
                        foreign[i].advice);

    const char *names[COUNT_OF(fields)];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        names[i] = fields[i].name;
    return fail_unknown(err, name, names, others);
}

void field_reset(const struct field *field, struct request *request)
{
    struct request defaults;
    request_init(&defaults);
    memcpy(value_in(request, field), value_of(&defaults, field), value_size(field));
    request->given[field - fields] = request->from_json_real[field - fields] = false;
}

const struct field *field_from_json_real(const struct request *request)
{
    const bool *found = memchr(request->from_json_real, true, COUNT_OF(fields));
    return found ? &fields[found - request->from_json_real] : NULL;
}

bool field_is_default(const struct field *field, const struct request *request)
{
    struct request defaults;
    request_init(&defaults);
    return memcmp(value_of(request, field), value_of(&defaults, field), value_size(field)) == 0;
}

const char *field_text(const struct field *field, const struct request *request)
{
    return *(const char *const *)value_of(request, field);
}

bool field_is_null(const struct field *field, const struct request *request)
{
    if (field->type == FIELD_RECT)
        return ((const struct rect *)value_of(request, field))->width == 0;
    if (field->type == FIELD_REAL && field->min > 0 && !field->zero)
        return *(const double *)value_of(request, field) == 0;
    return field_is_text(field) && !field_text(field, request);
}

static json_t *number_json(const struct field *field, double number)
{
    if (number == 0 && field->zero)
        return json_string(field->zero);
    bool whole = number >= -1e15 && number <= 1e15 && number == (double)(json_int_t)number;
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

json_t *field_json(const struct field *field, const struct request *request)
{
    const void *value = value_of(request, field);
    const struct rect *rect = value;
    if (field_is_null(field, request))
        return json_null();
    switch (field->type) {
    case FIELD_INTEGER:
        return number_json(field, *(const uint32_t *)value);
    case FIELD_LONG:
        return number_json(field, (double)*(const uint64_t *)value);
    case FIELD_REAL:
        return number_json(field, *(const double *)value);
    case FIELD_BOOL:
        return json_boolean(*(const bool *)value);
    case FIELD_CHOICE:
        return json_string(field->choices[*(const unsigned *)value]);
    case FIELD_ENCODER:
        return json_string((*(const struct encoder *const *)value)->name);
    case FIELD_RECT:
        return json_sprintf("%u,%u,%u,%u", rect->x, rect->y, rect->width, rect->height);
    default:
        return json_text(field_text(field, request));
    }
}

static enum status check_text(const struct field *field, const char *text, struct error *err)
{
    size_t length = strlen(text), longest = (size_t)field->max;
    /* A name of dots alone would vanish from a path. */
    if (field->type == FIELD_NAME &&
        (length > longest || text[strspn(text, NAME_CHARACTERS)] || !text[strspn(text, ".")]))
        return fail(err, STATUS_INVALID, field->name,
                    "%s must be 1 to %zu letters, digits or any of ._~-, and not dots alone",
                    field->name, longest);
    if (longest && length > longest)
        return fail(err, STATUS_TOO_LARGE, field->name, "%s may have at most %zu bytes",
                    field->name, longest);
    return STATUS_OK;
}

static enum status parse_text(const struct field *field, struct request *request, const char *text,
                              struct error *err)
{
    TRY(check_text(field, text, err));
    char *copy = strdup(text);
    if (!copy)
        return fail_memory(err);
    if (field->type == FIELD_WORD)
        for (char *c = copy; *c; c++)
            *c = (char)tolower((unsigned char)*c);
    free(request->owned[field - fields]);
    request->owned[field - fields] = copy;
    *(const char **)value_in(request, field) = copy;
    return STATUS_OK;
}

static enum status parse_count(const struct field *field, const char *text, void *out,
                               struct error *err)
{
    uint64_t count;
    double number;
    struct error ignored;
    if (parse_integer(text, field->name, (uint64_t)field->min, (uint64_t)field->max, &count, err) ==
        STATUS_OK) {
        if (field->type == FIELD_LONG)
            *(uint64_t *)out = count;
        else
            *(uint32_t *)out = (uint32_t)count;
        return STATUS_OK;
    }
    if (field->flags & FIELD_SIZE &&
        parse_real(text, field->name, field->max + 1, DBL_MAX, &number, &ignored) == STATUS_OK)
        err->status = STATUS_TOO_LARGE;
    return err->status;
}

static enum status parse_rect(const struct field *field, const char *text, struct rect *out,
                              struct error *err)
{
    char copy[96];
    bool valid = snprintf(copy, sizeof copy, "%s", text) < (int)sizeof copy;
    char *rest = copy;
    uint64_t parts[4] = {0};
    for (size_t i = 0; valid && i < COUNT_OF(parts); i++)
        valid = rest && parse_integer(strsep(&rest, ","), field->name, i >= 2, UINT32_MAX,
                                      &parts[i], err) == STATUS_OK;
    if (!valid || rest)
        return fail(err, STATUS_INVALID, field->name,
                    "%s must be \"x,y,w,h\" in whole pixels, with w and h at least 1", field->name);
    *out = (struct rect){parts[0], parts[1], parts[2], parts[3]};
    return STATUS_OK;
}

static enum status parse_encoder(const struct field *field, const char *text,
                                 const struct encoder **out, struct error *err)
{
    const struct encoder *found = encoder_named(text);
    if (!found)
        return fail(err, STATUS_INVALID, field->name, "%s must be %s, not \"%.40s\"", field->name,
                    encoder_list(false).text, text);
    *out = found;
    return STATUS_OK;
}

enum status field_parse(const struct field *field, struct request *request, const char *text,
                        struct error *err)
{
    void *value = value_in(request, field);
    if (field->zero && strcasecmp(text, field->zero) == 0) {
        memset(value, 0, value_size(field));
        return STATUS_OK;
    }
    switch (field->type) {
    case FIELD_INTEGER:
    case FIELD_LONG:
        return parse_count(field, text, value, err);
    case FIELD_REAL:
        return parse_real(text, field->name, field->min, field->max, value, err);
    case FIELD_BOOL:
        return parse_bool(text, field->name, value, err);
    case FIELD_CHOICE:
        return parse_choice(text, field->name, field->choices, value, err);
    case FIELD_ENCODER:
        return parse_encoder(field, text, value, err);
    case FIELD_RECT:
        return parse_rect(field, text, value, err);
    default:
        return parse_text(field, request, text, err);
    }
}
