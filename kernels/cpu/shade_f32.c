#include "kernels/cpu/shade.h"

#include <sys/param.h>

#include "kernels/cpu/block_lanes.h"
#include "kernels/cpu/pick.h"
#include "kernels/lighting.h"
#include "kernels/palette.h"
#include "kernels/resolve.h"

static uint64_t long_total(const struct block *block, uint64_t limit)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < block->height; row++)
        for (size_t column = 0; column < block->width; column++)
            sum = add_counts(sum,
                             planes_count(&block->out, row * block->out.stride + column) ?: limit);
    return sum;
}

/* The halves of the counts are summed apart, so that a block's worth fits in 32-bit lanes. */
static uint64_t total(const struct block *block, uint64_t limit)
{
    if (block->channels & CHANNELS_LAPS)
        return long_total(block, limit);
    word low = {0};
    word high = {0};
    for (size_t row = 0; row < block->height; row++) {
        for (uint32_t column = 0; column < block->width; column += LANES) {
            word count = w_load_counts(block->out.count + row * block->out.stride + column);
            count = w_select(w_eq(count, w_splat(0)), w_splat((uint32_t)limit), count);
            if (column + LANES > block->width)
                count = w_select(r_lt(r_iota(), r_splat((scalar)(block->width - column))), count,
                                 w_splat(0));
            low += count & 0xffff;
            high += count >> 16;
        }
    }
    uint64_t sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += low[lane] + ((uint64_t)high[lane] << 16);
    return sum;
}

static void scale_gradients(const frame_t *frame, const struct block *block)
{
    for (uint32_t j = 0; j < block->height; j++) {
        for (uint32_t i = 0; i < block->width; i += LANES) {
            size_t at = (size_t)j * block->out.stride + i;
            real row = block->rows ? r_from_int(w_load_counts((const uint32_t *)block->rows + at)) *
                                         (ONE / LIST_UNITS)
                                   : r_splat((scalar)(block->row + j));
            struct result result = planes_load(&block->out, CHANNELS_GRADIENT, at);
            result.gradient.x *= sample_scale(frame, row);
            result.gradient.y *= sample_scale(frame, row);
            planes_store(&block->out, CHANNELS_GRADIENT, at, result);
        }
    }
}

enum { RUN = 256 };

/* A run of elements, padding and all, goes through several passes: the core overlaps short chains
 * of operations better than one long one, and plain loads beat a vector gather. */
struct run {
    _Alignas(64) float fractions[RUN];
    uint32_t phases[RUN], indices[RUN];
};

INLINE void place_run(unsigned known, const struct shading *shading, const struct palette *palette,
                      const struct planes *planes, size_t at, size_t length, struct run *run)
{
    for (size_t i = 0; i < length; i += LANES)
        r_store(run->fractions + i, log_norm(planes_load(planes, known, at + i).z));
    for (size_t i = 0; i < length; i += LANES)
        r_store(run->fractions + i, fraction_from_log(shading, planes_load(planes, known, at + i),
                                                      r_load(run->fractions + i)));
    for (size_t i = 0; i < length; i += LANES) {
        struct result counted = planes_load(planes, known & CHANNELS_LAPS, at + i);
        real fraction = r_load(run->fractions + i);
        word phase =
            __builtin_expect(shading->scale == PALETTE_LINEAR, true)
                ? linear_phase(shading, counted, fraction)
                : scaled_phase(shading, palette, planes_load(planes, known, at + i), fraction);
        w_store_counts(run->indices + i, palette_index(counted.count, phase));
        if (shading->fine)
            w_store_counts(run->phases + i, phase);
    }
}

/* In a smooth area, neighbours' colours lie within two vectors of the palette. */
INLINE void look_up_colours(const uint32_t *colours, const uint32_t *indices, uint32_t *pixels)
{
#ifdef HAS_PICK
    int middle = (int)(indices[0] + indices[LANES - 1] + 1) / 2;
    uint32_t first = (uint32_t)MIN(MAX(middle - LANES, 0), PALETTE_INTERIOR + 1 - 2 * LANES);
    word place = w_load_counts(indices) - first;
    if (m_bits(w_eq(place / (2 * LANES), w_splat(0))) == ALL_LANES) {
        w_store_counts(pixels, w_pick(w_load_counts(colours + first),
                                      w_load_counts(colours + first + LANES), place));
        return;
    }
#endif
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        pixels[lane] = colours[indices[lane]];
}

INLINE bool has_escaped(const uint32_t *counts)
{
    return m_any(m_not(w_eq(w_load_counts(counts), w_splat(0))));
}

/* Up to where the vectors begin or cease to have escaped samples. */
INLINE size_t run_length(const uint32_t *counts, size_t most)
{
    size_t length = LANES;
    while (length < most && has_escaped(counts + length) == has_escaped(counts))
        length += LANES;
    return length;
}

static void shade_by_palette(const struct shade_call *call)
{
    const struct shading shading = *call->shading; /* copies that no store can alias */
    const struct planes planes = call->block->out;
    const struct palette *palette = call->palette;
    light *lights = call->lights;
    uint32_t *pixels = call->pixels;
    size_t elements = (size_t)call->block->height * planes.stride;
    for (size_t at = 0, length; at < elements; at += length) {
        length = run_length(planes.count + at, MIN(elements - at, RUN));
        struct run run;
        if (!has_escaped(planes.count + at)) {
            for (size_t i = 0; i < length; i += LANES) {
                w_store_counts(run.indices + i, w_splat(PALETTE_INTERIOR));
                w_store_counts(run.phases + i, w_splat(0));
            }
        } else if (call->block->channels == CHANNELS_Z) {
            place_run(CHANNELS_Z, &shading, palette, &planes, at, length, &run);
        } else {
            place_run(CHANNELS_ALL, &shading, palette, &planes, at, length, &run);
        }
        if (pixels) {
            for (size_t i = 0; i < length; i += LANES)
                look_up_colours(palette->colours, run.indices + i, pixels + at + i);
        } else if (shading.fine) {
            for (size_t i = 0; i < length; i++)
                lights[at + i] = fine_palette_light(palette, run.indices[i], run.phases[i]);
        } else {
#pragma GCC unroll 8
            for (size_t i = 0; i < length; i++)
                lights[at + i] = palette->lights[run.indices[i]];
        }
    }
}

static void light_samples(const struct shade_call *call)
{
    const struct shading shading = *call->shading;
    const struct planes planes = call->block->out;
    light *lights = call->lights;
    size_t elements = (size_t)call->block->height * planes.stride;
    for (size_t at = 0; at < elements; at += RUN) {
        size_t length = MIN(elements - at, RUN);
        _Alignas(64) float gains[RUN], glows[RUN];
        for (size_t i = 0; i < length; i += LANES) {
            struct lighting lighting =
                sample_lighting(&shading, planes_load(&planes, CHANNELS_ALL, at + i));
            r_store(gains + i, lighting.gain);
            r_store(glows + i, lighting.glow);
        }
        for (size_t i = 0; i < length; i++)
            lights[at + i] = apply_lighting(lights[at + i], gains[i], glows[i]);
    }
}

INLINE light sum_of_square(const light *lights, size_t stride, uint32_t side)
{
    light sum = {0};
    for (size_t row = 0; row < side; row++)
        for (size_t column = 0; column < side; column++)
            sum += lights[row * stride + column];
    return sum;
}

/* With a constant side the loops unroll, and the divisions go. */
#define RESOLVE_ROW(function, type, side)                                                       \
    for (size_t i = 0; i < width; i++) {                                                        \
        type pixel =                                                                            \
            function(gamma, sum_of_square(lights + i * (side), stride, side), (side) * (side)); \
        memcpy((char *)pixels + i * sizeof pixel, &pixel, sizeof pixel);                        \
    }

#define AS_ROW_FUNCTION(name, function, type)                                                 \
    static void function##_row(const struct gamma *gamma, const light *lights, size_t stride, \
                               uint32_t side, uint32_t width, void *pixels)                   \
    {                                                                                         \
        if (side == 1) {                                                                      \
            RESOLVE_ROW(function, type, 1U)                                                   \
        } else if (side == 2) {                                                               \
            RESOLVE_ROW(function, type, 2U)                                                   \
        } else if (side == 3) {                                                               \
            RESOLVE_ROW(function, type, 3U)                                                   \
        } else if (side == 4) {                                                               \
            RESOLVE_ROW(function, type, 4U)                                                   \
        } else if (side > 0) {                                                                \
            RESOLVE_ROW(function, type, side)                                                 \
        }                                                                                     \
    }
EACH_RESOLVE(AS_ROW_FUNCTION)

#define AS_ENTRY(name, function, type) function##_row,
const struct shade_kernel VARIANT(shade_kernel) = {
    total, scale_gradients, shade_by_palette, light_samples, {EACH_RESOLVE(AS_ENTRY)}};
