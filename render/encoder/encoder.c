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

const struct encoder json_encoder = {
    .name = "json",
    .media_type = "application/json",
    .ending = "json",
    .input = OUTPUT_PIXELS,
    .no_output = true,
};

const struct encoder *const encoders[] = {
    &png_encoder, &rgba_encoder, &iterations_encoder, &json_encoder, NULL,
};

const struct encoder *encoder_named(const char *name)
{
    const struct encoder *const *encoder = encoders;
    while (*encoder && strcasecmp((*encoder)->name, name) != 0)
        encoder++;
    return *encoder;
}

const struct encoder *encoder_for_ending(const char *ending)
{
    const struct encoder *const *encoder = encoders;
    while (*encoder && strcasecmp((*encoder)->ending, ending) != 0)
        encoder++;
    return *encoder;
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
        ops->join(state, strip);
    return status;
}

void encoder_strip_free(const struct encoder *encoder, struct strip *strip)
{
    if (strip->state)
        encoder->ops->free_strip_state(strip->state);
    strip->state = NULL;
    chunk_free(&strip->out);
}
