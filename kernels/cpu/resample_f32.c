#include "kernels/cpu/resample.h"

#include "kernels/measures.h"
#include "kernels/operations.h"

typedef uint8_t byte_lanes __attribute__((vector_size(LANES)));
typedef uint16_t short_lanes __attribute__((vector_size(2 * LANES)));
typedef uint64_t pair_lanes __attribute__((vector_size(8 * LANES)));

/* A frame is drawn in patches, of RESAMPLE_ROWS rows of one vector each, since such pixels read
 * neighbouring parts of the maps. Places are stored in the same order. */
INLINE size_t first_place(const struct polar_places *places, size_t left, size_t top)
{
    return top * places->stride + left * RESAMPLE_ROWS;
}

static void locate(const struct polar_places *places, float left, float top, float radius)
{
    for (size_t y = 0; y < places->height; y++) {
        for (size_t x = 0; x < places->stride; x += LANES) {
            struct point offset = {r_iota() + (left + (float)x), r_splat(top - (float)y)};
            real shrunk = at_least(point_norm(offset), 0.01F) * (1 / (radius * radius));
            real turns = r_fma(complex_arg(offset), r_splat(1 / (4 * HALF_PI)), r_splat(0.5F));
            size_t row = y % RESAMPLE_ROWS, at = first_place(places, x, y - row) + row * LANES;
            r_store(places->turns + at, clamped(turns, 0, 1));
            r_store(places->depths + at, clamped(real_log(shrunk) * (-LOG2_E / 2), 0, 100));
        }
    }
}

/* The squares of sRGB, which are near enough to linear light to be averaged. */
struct squares {
    real red, green, blue;
};

struct patch {
    size_t rows;
    const float *turns, *depths;
    real blends[RESAMPLE_ROWS];
    struct squares sums[RESAMPLE_ROWS];
};

/* For each lane, the two pairs of a map's pixels that lie round its place: above it, and below. */
struct texels {
    word indices[2];
    real across, weights[2];
    uint64_t pairs[2][LANES];
};

/* An index below twice the length. */
INLINE word wrapped(word index, uint32_t length)
{
    return w_select(w_lt(index, w_splat(length)), index, index - length);
}

INLINE void find_texels(const struct map_level *level, real turns, real depth, real weight,
                        struct texels *texels)
{
    depth = clamped(depth, level->least_depth, level->most_depth) - level->least_depth;
    real x = r_fma(turns, r_splat((float)level->columns), r_splat(0.5F));
    real y = r_fma(depth, r_splat(level->rows_per_halving), r_splat(level->first_row));
    uint32_t stride = map_stride(level);
    word left = wrapped(w_truncate(x) + (level->columns - 1), level->columns);
    word top = wrapped(w_truncate(y), level->rows) * stride;
    texels->indices[0] = top + left;
    texels->indices[1] = wrapped(top + stride, level->rows * stride) + left;
    texels->across = x - r_floor(x);
    texels->weights[1] = (y - r_floor(y)) * weight;
    texels->weights[0] = weight - texels->weights[1];
}

/* Plain loads are quicker than a gather, and more of them wait for memory at once. Volatile keeps
 * the compiler from making them one. */
INLINE void load_texels(const uint32_t *pixels, struct texels *texels)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < (size_t)2 * LANES; i++) {
        uint64_t pair;
        memcpy(&pair, &pixels[((volatile uint32_t *)texels->indices)[i]], sizeof pair);
        texels->pairs[i / LANES][i % LANES] = pair;
    }
}

INLINE void add_texel(struct squares *sum, word pixel, real weight)
{
    real red = r_from_int(pixel & 255), green = r_from_int(pixel >> 8 & 255),
         blue = r_from_int(pixel >> 16 & 255);
    sum->red = r_fma(red * weight, red, sum->red);
    sum->green = r_fma(green * weight, green, sum->green);
    sum->blue = r_fma(blue * weight, blue, sum->blue);
}

INLINE void add_texels(struct squares *to, const struct texels *texels)
{
    struct squares sum = *to;
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        pair_lanes pairs;
        memcpy(&pairs, texels->pairs[i], sizeof pairs);
        real right = texels->across * texels->weights[i];
        add_texel(&sum, __builtin_convertvector(pairs, word), texels->weights[i] - right);
        add_texel(&sum, __builtin_convertvector(pairs >> 32, word), right);
    }
    *to = sum;
}

static void add_level(struct patch *patch, const struct map_level *levels, size_t index)
{
    const struct map_level level = levels[index];
    struct texels texels[RESAMPLE_ROWS];
    size_t last = patch->rows - 1;
    for (size_t y = 0; y <= last; y++) {
        real weight = at_least(1 - r_abs(patch->blends[y] - (float)index), 0);
        find_texels(&level, r_load(patch->turns + y * LANES), r_load(patch->depths + y * LANES),
                    weight, &texels[y]);
    }
    /* The patch's edges cross nearly every line of the map that it reads. */
    for (size_t y = 0; y < patch->rows; y++) {
        __builtin_prefetch(&level.pixels[texels[y].indices[0][0]]);
        __builtin_prefetch(&level.pixels[texels[y].indices[1][LANES - 1]]);
    }
    for (size_t x = 0; x < LANES; x++) {
        __builtin_prefetch(&level.pixels[texels[0].indices[0][x]]);
        __builtin_prefetch(&level.pixels[texels[last].indices[1][x]]);
    }
    for (size_t y = 0; y < patch->rows; y++)
        load_texels(level.pixels, &texels[y]);
    for (size_t y = 0; y < patch->rows; y++)
        add_texels(&patch->sums[y], &texels[y]);
}

INLINE void store_bytes(uint8_t *to, real value, size_t count)
{
    byte_lanes bytes = __builtin_convertvector(
        __builtin_convertvector(w_truncate(value), short_lanes), byte_lanes);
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
    store_bytes(to + plane, r_fma(blue - luma, r_splat(224.0F / 255 / 1.8556F), r_splat(128.5F)),
                count);
    store_bytes(to + 2 * plane, r_fma(red - luma, r_splat(224.0F / 255 / 1.5748F), r_splat(128.5F)),
                count);
}

static void draw_patch(const struct polar_places *places, const struct map_level *levels,
                       size_t level_count, size_t left, size_t top, size_t rows, uint8_t *planes)
{
    const struct polar_places p = *places;
    struct patch patch;
    patch.rows = rows;
    patch.turns = p.turns + first_place(&p, left, top);
    patch.depths = p.depths + first_place(&p, left, top);
    real least = r_splat(RESAMPLE_MAX_LEVELS), most = r_splat(0);
    for (size_t y = 0; y < rows; y++) {
        real blend = patch.blends[y] =
            at_most(r_load(patch.depths + y * LANES), (float)level_count - 1);
        patch.sums[y] = (struct squares){r_splat(0), r_splat(0), r_splat(0)};
        least = r_select(r_lt(blend, least), blend, least);
        most = r_select(r_lt(most, blend), blend, most);
    }
    for (size_t i = 0; m_any(r_lt(r_splat((float)i - 1), most)); i++)
        if (m_any(r_lt(least, r_splat((float)i + 1))))
            add_level(&patch, levels, i);
    for (size_t y = 0; y < rows; y++)
        store_pixels(planes + (top + y) * p.width + left, (size_t)p.width * p.height, patch.sums[y],
                     p.width - left);
}

static void draw(const struct polar_places *places, const struct map_level *levels,
                 size_t level_count, uint32_t first, uint32_t count, uint8_t *planes)
{
    for (size_t left = 0; left < places->width; left += LANES)
        draw_patch(places, levels, level_count, left, first, count, planes);
}

const struct resample_kernel VARIANT(resample_kernel) = {locate, draw};
