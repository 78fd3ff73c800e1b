#include "kernels/cpu/resample.h"

#include "kernels/measures.h"
#include "kernels/operations.h"

typedef uint8_t byte_lanes __attribute__((vector_size(LANES)));

static void locate(const struct polar_places *places, float left, float top, float radius)
{
    for (size_t y = 0; y < places->height; y++) {
        for (size_t x = 0; x < places->stride; x += LANES) {
            struct point offset = {r_iota() + (left + (float)x), r_splat(top - (float)y)};
            real shrunk = at_least(point_norm(offset), 0.01F) * (1 / (radius * radius));
            real turns = r_fma(complex_arg(offset), r_splat(1 / (4 * HALF_PI)), r_splat(0.5F));
            r_store(places->turns + y * places->stride + x, clamped(turns, 0, 1));
            r_store(places->depths + y * places->stride + x, clamped(real_log(shrunk) * (-LOG2_E / 2), 0, 100));
        }
    }
}

/* The squares of sRGB, which are near enough to linear light to be averaged. */
struct squares {
    real red, green, blue;
};

INLINE void add_texel(struct squares *sum, const uint32_t *pixels, word index, real weight)
{
    word pixel = w_lookup(pixels, index);
    real red = r_from_int(pixel & 255), green = r_from_int(pixel >> 8 & 255), blue = r_from_int(pixel >> 16 & 255);
    sum->red = r_fma(red * weight, red, sum->red);
    sum->green = r_fma(green * weight, green, sum->green);
    sum->blue = r_fma(blue * weight, blue, sum->blue);
}

/* An index below twice the length. */
INLINE word wrapped(word index, uint32_t length)
{
    return w_select(w_lt(index, w_splat(length)), index, index - length);
}

INLINE void add_level(struct squares *sum, const struct map_level *level, real turns, real depth, real weight)
{
    depth = clamped(depth, level->least_depth, level->most_depth) - level->least_depth;
    real x = r_fma(turns, r_splat((float)level->columns), r_splat(0.5F));
    real y = r_fma(depth, r_splat(level->rows_per_halving), r_splat(level->first_row));
    real across = x - r_floor(x), below = (y - r_floor(y)) * weight, above = weight - below;
    word right = wrapped(w_truncate(x), level->columns), left = wrapped(right + (level->columns - 1), level->columns);
    word top = wrapped(w_truncate(y), level->rows) * level->columns;
    word bottom = wrapped(top + level->columns, level->rows * level->columns);
    add_texel(sum, level->pixels, top + left, r_fma(-across, above, above));
    add_texel(sum, level->pixels, top + right, across * above);
    add_texel(sum, level->pixels, bottom + left, r_fma(-across, below, below));
    add_texel(sum, level->pixels, bottom + right, across * below);
}

INLINE void store_bytes(uint8_t *to, real value, size_t count)
{
    byte_lanes bytes = __builtin_convertvector(w_truncate(value), byte_lanes);
    if (count >= LANES)
        memcpy(to, &bytes, LANES);
    else
        memcpy(to, &bytes, count);
}

INLINE void store_pixels(uint8_t *to, size_t plane, struct squares sum, size_t count)
{
    real red = r_sqrt(sum.red), green = r_sqrt(sum.green), blue = r_sqrt(sum.blue);
    real luma = r_fma(red, r_splat(0.2126F), r_fma(green, r_splat(0.7152F), blue * 0.0722F));
    store_bytes(to, r_fma(luma, r_splat(219.0F / 255), r_splat(16.5F)), count);
    store_bytes(to + plane, r_fma(blue - luma, r_splat(224.0F / 255 / 1.8556F), r_splat(128.5F)), count);
    store_bytes(to + 2 * plane, r_fma(red - luma, r_splat(224.0F / 255 / 1.5748F), r_splat(128.5F)), count);
}

/* Down a narrow column first, since its pixels read neighbouring rows of the maps. */
static void draw(const struct polar_places *places, const struct map_level *levels, size_t level_count,
                 uint32_t first, uint32_t count, uint8_t *planes)
{
    const struct polar_places p = *places;
    for (size_t x = 0; x < p.width; x += LANES) {
        for (size_t y = first; y < first + count; y++) {
            real turns = r_load(p.turns + y * p.stride + x), depth = r_load(p.depths + y * p.stride + x);
            real blend = at_most(depth, (float)level_count - 1);
            struct squares sum = {r_splat(0), r_splat(0), r_splat(0)};
            for (size_t i = 0; m_any(r_lt(r_splat((float)i - 1), blend)); i++) {
                real weight = at_least(1 - r_abs(blend - (float)i), 0);
                if (m_any(r_lt(r_splat(0), weight)))
                    add_level(&sum, &levels[i], turns, depth, weight);
            }
            store_pixels(planes + y * p.width + x, (size_t)p.width * p.height, sum, p.width - x);
        }
    }
}

const struct resample_kernel VARIANT(resample_kernel) = {locate, draw};
