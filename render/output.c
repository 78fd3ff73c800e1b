#include "render/output.h"

#include <string.h>

struct output_layout output_layout(const struct plan *plan, enum output output)
{
    uint32_t samples = plan->view.samples;
    /* Not every method has a fraction to give, and few plans have long counts. */
    unsigned available = ~(CHANNELS_FRACTION | CHANNELS_LAPS) | plan->channels;
    switch (output) {
    case OUTPUT_COUNTS:
        return (struct output_layout){
            .side = samples, .bytes = sizeof(uint32_t), .channels = plan->channels & CHANNELS_LAPS};
    case OUTPUT_RECORDS:
        return (struct output_layout){.side = samples,
                                      .bytes = plan->records.bytes,
                                      .channels =
                                          (plan->records.channels | CHANNELS_LAPS) & available};
    case OUTPUT_LIGHT:
        return (struct output_layout){1, sizeof(light), plan->channels, true, RESOLVE_LIGHT};
    default:
        return (struct output_layout){1, 4 * plan->view.bits / 8, plan->channels, true,
                                      plan->view.bits == 16 ? RESOLVE_SRGB_16 : RESOLVE_SRGB_8};
    }
}

struct planes planes_at(uint32_t *words, unsigned channels, uint32_t stride, size_t height)
{
    struct planes planes = {.count = words, .stride = stride};
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        if (channels & 1 << channel)
            planes.channels[channel] = (float *)(words += stride * height);
    return planes;
}

struct planes planes_from(const struct planes *planes, size_t i, size_t j)
{
    size_t at = j * planes->stride + i;
    struct planes part = {.count = planes->count + at, .stride = planes->stride};
    for (int channel = 0; channel < CHANNEL_COUNT; channel++)
        if (planes->channels[channel])
            part.channels[channel] = planes->channels[channel] + at;
    return part;
}

void planes_copy(const struct planes *to, const struct planes *from, size_t width, size_t height)
{
    for (size_t row = 0; row < height; row++) {
        size_t into = row * to->stride, at = row * from->stride;
        memcpy(to->count + into, from->count + at, width * sizeof(uint32_t));
        for (int channel = 0; channel < CHANNEL_COUNT; channel++)
            if (to->channels[channel] && from->channels[channel])
                memcpy(to->channels[channel] + into, from->channels[channel] + at,
                       width * sizeof(float));
    }
}
