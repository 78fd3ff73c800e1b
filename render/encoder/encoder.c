#include "render/encoder/encoder.h"

#include <stdio.h>
#include <string.h>

const char *const compression_names[] = {"fast", "small", NULL};

const struct encoder rgba_encoder = {
    .name = "rgba",
    .media_type = "application/octet-stream",
    .ending = "rgba",
    .input = OUTPUT_PIXELS,
    .tiles = true,
};

const struct encoder iterations_encoder = {
    .name = "iterations",
    .media_type = "application/octet-stream",
    .ending = "iterations",
    .input = OUTPUT_COUNTS,
    .tiles = true,
};

const struct encoder records_encoder = {
    .name = "records",
    .media_type = "application/octet-stream",
    .input = OUTPUT_RECORDS,
};

const struct encoder json_encoder = {
    .name = "json",
    .media_type = "application/json",
    .ending = "json",
    .input = OUTPUT_PIXELS,
    .sixteen_bits = true,
    .no_output = true,
};

const struct encoder *const encoders[] = {
    &png_encoder,        &jpeg_encoder, &webp_encoder, &rgba_encoder,
    &iterations_encoder, &npy_encoder,  &json_encoder, NULL,
};

const struct encoder *encoder_named(const char *name)
{
    const struct encoder *const *encoder = encoders;
    while (*encoder && strcasecmp((*encoder)->name, name) != 0 &&
           strcasecmp((*encoder)->ending, name) != 0)
        encoder++;
    return *encoder;
}

uint64_t encoder_most_iterations(const struct encoder *encoder)
{
    return encoder->input == OUTPUT_COUNTS ? UINT64_C(1) << 32 : VIEW_MAX_ITERATIONS;
}

enum status encoder_check_size(const struct encoder *encoder, const struct view *view,
                               struct error *err)
{
    if (view->iterations > encoder_most_iterations(encoder))
        return fail(err, STATUS_TOO_LARGE, "iterations",
                    "format=%s has 32 bits for a count, so iterations must be at most 2^32: "
                    "use format=npy",
                    encoder->name);
    uint32_t width = view->crop.width ?: view->width, height = view->crop.height ?: view->height;
    if (!encoder->max_side || (width <= encoder->max_side && height <= encoder->max_side))
        return STATUS_OK;
    return fail(err, STATUS_TOO_LARGE, width > encoder->max_side ? "width" : "height",
                "%s holds at most %u pixels a side: use png, or crop the picture", encoder->name,
                encoder->max_side);
}

struct encoder_params encoder_params_of(const struct plan *plan)
{
    const struct view *view = &plan->view;
    return (struct encoder_params){
        .width = view->crop.width,
        .height = view->crop.height,
        .samples = view->samples,
        .sixteen_bits = view->bits == 16,
        .alpha = !plan_is_opaque(plan),
        .records = plan->records,
        .dpi = view->dpi,
    };
}

struct encoder_list encoder_list(bool tiles_only)
{
    size_t left = 0;
    for (size_t i = 0; encoders[i]; i++)
        left += !tiles_only || encoders[i]->tiles;
    struct encoder_list list = {""};
    for (size_t i = 0; encoders[i]; i++) {
        if (tiles_only && !encoders[i]->tiles)
            continue;
        size_t used = strlen(list.text);
        const char *separator = --left ? ", " : " or ";
        snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? separator : "",
                 encoders[i]->name);
    }
    return list;
}

enum status encoder_run(const struct encoder *encoder, void *state, struct strip *strip,
                        struct error *err)
{
    const struct encoder_ops *ops = encoder->ops;
    enum status status = STATUS_AGAIN;
    while (status == STATUS_AGAIN)
        status = ops->compress(state, strip, UINT32_MAX, err);
    if (status == STATUS_OK && ops->join)
        ops->join(state, strip, &strip->carry);
    return status;
}

void encoder_strip_free(const struct encoder *encoder, struct strip *strip)
{
    if (strip->state)
        encoder->ops->free_strip_state(strip->state);
    strip->state = NULL;
    chunk_free(&strip->out);
}
