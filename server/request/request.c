#include "server/request/request.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "render/image/shading.h"
#include "render/util.h"
#include "server/request/fields.h"
#include "server/request/values.h"

void request_free(struct request *request)
{
    for (size_t i = 0; i < REQUEST_MAX_FIELDS; i++)
        free(request->owned[i]);
    plan_release(request->plan);
}

static enum status parse_trimmed(const struct field *field, struct request *request,
                                 const char *text, struct error *err)
{
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    size_t length = strlen(text);
    while (length && strchr(spaces, text[length - 1]))
        length--;
    char *trimmed = strndup(text, length);
    enum status status = trimmed ? field_parse(field, request, trimmed, err) : fail_memory(err);
    free(trimmed);
    return status;
}

static enum status set_text(struct request *request, const struct field *field, const char *text,
                            struct error *err)
{
    field_reset(field, request);
    /* An empty box of a form means none. An empty number is more likely a script's mistake. */
    if (!*text && (field->type == FIELD_TEXT || field->type == FIELD_RECT))
        return STATUS_OK;
    TRY(field->type == FIELD_TEXT ? field_parse(field, request, text, err)
                                  : parse_trimmed(field, request, text, err));
    request->given[field - fields] = true;
    if (field->rival)
        field_reset(field_find(field->rival), request);
    return STATUS_OK;
}

enum status request_set(struct request *request, const char *name, const char *text,
                        struct error *err)
{
    const struct field *field = field_find(name);
    return field ? set_text(request, field, text, err) : fail_unknown_field(err, name, NULL);
}

static enum status set_value(struct request *request, const struct field *field,
                             const json_t *value, struct error *err)
{
    if (json_is_null(value)) {
        field_reset(field, request);
        return STATUS_OK;
    }
    char buffer[SCALAR_TEXT_SIZE];
    const char *text = scalar_text(value, buffer);
    if (!text)
        return fail_not_scalar(err, field->name);
    if (json_is_boolean(value) && field->type != FIELD_BOOL)
        return fail(err, STATUS_INVALID, field->name, "%s cannot be %s", field->name, text);

    bool real = json_is_real(value), coordinate = field->flags & FIELD_COORDINATE;
    if (real && field->type == FIELD_DECIMAL && !coordinate && !isnormal(json_real_value(value)))
        return fail(err, STATUS_INVALID, field->name,
                    "%s is 0, or too small for a JSON number: quote it, as in \"1e-400\"",
                    field->name);
    TRY(set_text(request, field, text, err));
    request->from_json_real[field - fields] = real && coordinate;
    return STATUS_OK;
}

static bool has_value(const json_t *object, const char *name)
{
    const json_t *value = json_object_get(object, name);
    return value && !json_is_null(value);
}

enum status request_set_json(struct request *request, const json_t *object,
                             const char *const *others, struct error *err)
{
    if (!json_is_object(object))
        return fail(err, STATUS_INVALID, NULL, "a request must be a JSON object, in { }");
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        if (names_hold(others, name))
            continue;
        const struct field *field = field_find(name);
        if (!field)
            return fail_unknown_field(err, name, others);
        if (field->rival && has_value(object, name) && has_value(object, field->rival))
            return fail(err, STATUS_INVALID, field->rival, "give %s or %s, not both", name,
                        field->rival);
        TRY(set_value(request, field, value, err));
    }
    return STATUS_OK;
}

bool request_has(const struct request *request, const char *name)
{
    const struct field *field = field_find(name);
    return field && request->given[field - fields];
}

uint64_t request_pixels(const struct request *request)
{
    const struct view *view = &request->view;
    uint64_t whole = (uint64_t)view->width * view->height;
    /* A crop that leaves the picture is for the plan to refuse. */
    return view->crop.width ? MIN(whole, (uint64_t)view->crop.width * view->crop.height) : whole;
}

static enum status check_limit(uint64_t value, uint64_t limit, const char *field, const char *what,
                               struct error *err)
{
    if (limit && value > limit)
        return fail(err, STATUS_TOO_LARGE, field,
                    "this server allows %" PRIu64 " %s, and the request has %" PRIu64, limit, what,
                    value);
    return STATUS_OK;
}

static enum status check_digits(const char *text, const char *field, const struct limits *limits,
                                struct error *err)
{
    return check_limit(text ? strlen(text) : 0, limits->digits, field, "digits in a number", err);
}

/* A short request such as span=1e-50000 is computed with as many digits as a long one. */
static enum status check_depth(double bits, const char *field, const struct limits *limits,
                               struct error *err)
{
    return check_limit((uint64_t)MAX(0, bits * M_LN2 / M_LN10), limits->digits, field,
                       "digits of depth", err);
}

enum status request_check_limits(const struct request *request, const struct limits *limits,
                                 struct error *err)
{
    const struct view *view = &request->view;
    for (const struct field *field = fields; field->name; field++)
        if (field->type == FIELD_DECIMAL)
            TRY(check_digits(field_text(field, request), field->name, limits, err));
    TRY(check_digits(view->tile_x, "x", limits, err));
    TRY(check_digits(view->tile_y, "y", limits, err));
    TRY(check_depth(view->tile_z, "z", limits, err));

    uint64_t pixels = request_pixels(request);
    TRY(check_limit(pixels, limits->pixels, "width", "pixels", err));
    uint64_t side = view->samples ?: VIEW_AUTO_SAMPLES;
    TRY(check_limit(pixels * side * side, limits->samples, "samples", "samples in all", err));
    return check_limit(view->iterations, limits->iterations, "iterations", "iterations", err);
}

/* Whatever precision the request forces, or its math or the server prefers. */
static bool needs_deep(const struct request *request, const struct plan *plan)
{
    bool deep = plan->view.precision >= PRECISION_DEEP;
    if (!deep && !plan->precision_exhausted)
        return false;
    struct view view = request->view;
    if (view.precision == PRECISION_AUTO && plan->view.default_precision == PRECISION_AUTO)
        return deep;
    view.precision = view.default_precision = PRECISION_AUTO;
    struct plan *unforced = NULL;
    struct error ignored;
    if (plan_create(&view, &unforced, &ignored) == STATUS_OK)
        deep = unforced->view.precision >= PRECISION_DEEP;
    plan_release(unforced);
    return deep;
}

static enum status check_plan(const struct request *request, const struct plan *plan,
                              const struct limits *limits, struct error *err)
{
    const struct field *rounded = field_from_json_real(request);
    if (rounded && needs_deep(request, plan))
        return fail(err, STATUS_INVALID, rounded->name,
                    "this view needs more digits than a JSON number holds: quote %s as a string",
                    rounded->name);
    if (!limits)
        return STATUS_OK;
    TRY(check_depth(-(double)mpfr_get_exp(plan->geometry.span), plan->view.span ? "span" : "span_y",
                    limits, err));
    return check_limit(plan->view.iterations, limits->iterations, "iterations", "iterations", err);
}

/* A span that is at fault has no depth. */
static long span_bits(const struct view *view)
{
    const char *text = view->span ?: view->span_y;
    MPFR_DECL_INIT(span, 8);
    struct error ignored;
    if (!text || decimal_parse(span, text, NULL, &ignored) != STATUS_OK || mpfr_zero_p(span))
        return 0;
    return MAX(0, -mpfr_get_exp(span));
}

bool request_plans_quickly(const struct request *request)
{
    enum { QUICK_TEXT = 4000, QUICK_BITS = 4000 };
    size_t text = 0;
    for (const struct field *field = fields; field->name; field++)
        if (field->flags & FIELD_DECIDES && field_is_text(field))
            text += strlen(field_text(field, request) ?: "");
    return text <= QUICK_TEXT && request->view.tile_z + span_bits(&request->view) <= QUICK_BITS;
}

enum status request_plan(const struct request *request, const struct limits *limits,
                         struct plan **out, struct error *err)
{
    if (request->plan) {
        *out = plan_retain(request->plan);
        return STATUS_OK;
    }
    if (limits)
        TRY(request_check_limits(request, limits, err));
    TRY(encoder_check_size(request->encoder, &request->view, err));
    /* Rather than refuse, so that a PNG's saved request can be written in any format. */
    struct view view = request->view;
    if (view.bits == 16 && !request->encoder->sixteen_bits)
        view.bits = 8;
    struct plan *plan;
    view.most_iterations = encoder_most_iterations(request->encoder);
    if (limits && limits->iterations)
        view.most_iterations = MIN(view.most_iterations, limits->iterations);
    if (limits)
        view.default_precision = limits->default_precision;
    TRY(plan_create(&view, &plan, err));
    enum status status = check_plan(request, plan, limits, err);
    if (status == STATUS_OK)
        *out = plan;
    else
        plan_release(plan);
    return status;
}

struct job_params request_job_params(const struct request *request, struct plan *plan,
                                     const struct limits *limits)
{
    return (struct job_params){
        .plan = plan,
        .engine = request->engine,
        .threads = request->threads,
        .encoder = request->encoder,
        .compression = request->compression,
        .quality = request->quality,
        .saved_text = request_png_text,
        .reuse = request->reuse         ? REUSE_ALWAYS
                 : request->view.tile_x ? REUSE_RECOLOURED
                                        : REUSE_NEVER,
        .stream = request->stream && !request->encoder->no_output,
        .urgent = request->view.tile_x != NULL,
        .time_limit_ms = limits ? limits->seconds * 1e3 : 0,
    };
}

/* The fields that are `chosen`, or all if that is NULL. */
static json_t *fields_json(const struct request *request, const bool *chosen)
{
    struct member members[REQUEST_MAX_FIELDS];
    size_t count = 0;
    for (const struct field *field = fields; field->name; field++)
        if (!chosen || chosen[field - fields])
            members[count++] = (struct member){field->name, field_json(field, request)};
    return json_members(members, count);
}

json_t *request_given_json(const struct request *request)
{
    return fields_json(request, request->given);
}

/* A crop of the whole is left out, so that the same request can be made at another size. */
static struct view resolved_view(const struct plan *plan)
{
    struct view view = plan->view;
    view.samples = plan->asked.samples;
    if (view.crop.width == view.width && view.crop.height == view.height)
        view.crop = (struct rect){0};
    return view;
}

json_t *request_resolved_json(const struct request *request, const struct plan *plan)
{
    struct request resolved = *request;
    resolved.view = resolved_view(plan);
    if (plan->view.palette_scale != PALETTE_LINEAR) /* whose auto is more than a period */
        resolved.view.palette_period = shading_period(&plan->view);
    return fields_json(&resolved, NULL);
}

char *request_png_text(const struct plan *plan)
{
    struct request resolved = {.view = resolved_view(plan)};
    bool chosen[REQUEST_MAX_FIELDS] = {0};
    for (const struct field *field = fields; field->name; field++)
        chosen[field - fields] = field->flags & FIELD_DECIDES && !field_is_null(field, &resolved);
    json_t *object = fields_json(&resolved, chosen);
    if (json_object_set_new(object, "render_version", json_integer(RENDER_VERSION)) == 0)
        return json_to_ascii(object);
    json_decref(object);
    return NULL;
}
