#include "kernels/cpu/resample.h"

#include <sys/param.h>

#include "kernels/measures.h"
#include "kernels/operations.h"

enum { ROWS_AHEAD = 2, PATCHES_AHEAD = 2, CACHE_LINE = 64 };

typedef uint8_t byte_lanes __attribute__((vector_size(LANES)));
typedef uint16_t short_lanes __attribute__((vector_size(2 * LANES)));
typedef uint64_t two_pairs __attribute__((vector_size(16)));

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

/* The squares of sRGB, which are near enough to linear light to be averaged. Each channel has the
 * scale of its place in a pixel. */
struct squares {
    real red, green, blue;
};

struct patch {
    size_t rows;
    const float *turns, *depths;
    real least, most; /* of the blends */
    real blends[RESAMPLE_ROWS];
    struct squares sums[RESAMPLE_ROWS];
    uint8_t *out;
    size_t columns_left; /* in the frame */
};

/* For each lane, the four pixels of a map that lie round its place: two above it, and two below. */
struct texels {
    word index; /* of the first */
    real across, weights[2];
    uint32_t pixels[LANES][4];
};

/* What a patch reads of one level. */
struct reading {
    struct patch *patch;
    const struct map_level *level;
    bool is_last; /* of the patch's */
    struct texels texels[RESAMPLE_ROWS];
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
    word left = wrapped(w_truncate(x) + (level->columns - 1), level->columns);
    texels->index = wrapped(w_truncate(y), level->rows) * map_stride(level) + left;
    texels->across = x - r_floor(x);
    texels->weights[1] = (y - r_floor(y)) * weight;
    texels->weights[0] = weight - texels->weights[1];
}

/* Plain loads are quicker than a gather, and more of them wait for memory at once. Volatile keeps
 * the compiler from making them one. */
INLINE void load_texels(const uint32_t *above, const uint32_t *below, struct texels *texels)
{
#pragma GCC unroll 16
    for (size_t lane = 0; lane < LANES; lane++) {
        uint32_t index = ((volatile uint32_t *)&texels->index)[lane];
        uint64_t pairs[2];
        memcpy(&pairs[0], above + index, sizeof pairs[0]);
        memcpy(&pairs[1], below + index, sizeof pairs[1]);
        two_pairs both = {pairs[0], pairs[1]};
        memcpy(texels->pixels[lane], &both, sizeof both);
    }
}

INLINE void add_texel(struct squares *sum, word pixel, real weight)
{
    real red = r_from_int(pixel & 0xff), green = r_from_int(pixel & 0xff00),
         blue = r_from_int(pixel & 0xff0000);
    sum->red = r_fma(red * weight, red, sum->red);
    sum->green = r_fma(green * weight, green, sum->green);
    sum->blue = r_fma(blue * weight, blue, sum->blue);
}

INLINE void add_texels(struct squares *to, const struct texels *texels)
{
    uint32_t parts[4][LANES];
#pragma GCC unroll 1 /* as a loop, it becomes shuffles */
    for (size_t lane = 0; lane < LANES; lane++)
        for (size_t k = 0; k < 4; k++)
            parts[k][lane] = texels->pixels[lane][k];
    word corners[4];
    memcpy(corners, parts, sizeof parts);

    struct squares sum = *to;
#pragma GCC unroll 2
    for (size_t i = 0; i < 2; i++) {
        real right = texels->across * texels->weights[i];
        add_texel(&sum, corners[2 * i], texels->weights[i] - right);
        add_texel(&sum, corners[2 * i + 1], right);
    }
    *to = sum;
}

static void begin_reading(struct reading *reading, struct patch *patch,
                          const struct map_level *levels, size_t index)
{
    const struct map_level level = levels[index];
    reading->patch = patch;
    reading->level = &levels[index];
    reading->is_last = !m_any(r_lt(r_splat((float)index), patch->most));
    for (size_t y = 0, rows = patch->rows; y < rows; y++) {
        real weight = at_least(1 - r_abs(patch->blends[y] - (float)index), 0);
        find_texels(&level, r_load(patch->turns + y * LANES), r_load(patch->depths + y * LANES),
                    weight, &reading->texels[y]);
    }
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
    real red = r_sqrt(sum.red), green = r_sqrt(sum.green) * 0x1p-8F,
         blue = r_sqrt(sum.blue) * 0x1p-16F;
    real luma = r_fma(red, r_splat(0.2126F), r_fma(green, r_splat(0.7152F), blue * 0.0722F));
    store_bytes(to, r_fma(luma, r_splat(219.0F / 255), r_splat(16.5F)), count);
    store_bytes(to + plane, r_fma(blue - luma, r_splat(224.0F / 255 / 1.8556F), r_splat(128.5F)),
                count);
    store_bytes(to + 2 * plane, r_fma(red - luma, r_splat(224.0F / 255 / 1.5748F), r_splat(128.5F)),
                count);
}

/* Fetches one row's share of the patch's edges, which cross nearly every line that it reads. */
INLINE void prefetch_texels(const struct reading *reading, size_t y, size_t rows)
{
    const uint32_t *above = reading->level->pixels, *below = above + map_stride(reading->level);
    __builtin_prefetch(above + reading->texels[y].index[0]);
    __builtin_prefetch(below + reading->texels[y].index[LANES - 1]);
    __builtin_prefetch(above + reading->texels[0].index[y % LANES]);
    __builtin_prefetch(below + reading->texels[rows - 1].index[y % LANES]);
}

/* What comes next from memory is asked for a little at a time, between the rows' arithmetic. Most
 * patches have two readings, which share the fetching of a later patch's depths and turns. */
static void finish_reading(struct reading *reading, const struct reading *next,
                           const struct polar_places *places)
{
    struct patch *patch = reading->patch;
    const uint32_t *above = reading->level->pixels, *below = above + map_stride(reading->level);
    const float *coming = reading->is_last ? patch->turns : patch->depths;
    size_t rows = patch->rows, width = places->width, plane = width * places->height;
    for (size_t y = 0; y < MIN(rows, ROWS_AHEAD); y++)
        load_texels(above, below, &reading->texels[y]);
    for (size_t y = 0; y < rows; y++) {
        if (y + ROWS_AHEAD < rows)
            load_texels(above, below, &reading->texels[y + ROWS_AHEAD]);
        prefetch_texels(next, y, rows);
        __builtin_prefetch(coming + (PATCHES_AHEAD * RESAMPLE_ROWS + y) * LANES);
        add_texels(&patch->sums[y], &reading->texels[y]);
        uint8_t *out = patch->out + y * width;
        if (reading->is_last)
            store_pixels(out, plane, patch->sums[y], patch->columns_left);
        for (size_t k = 0; k < 3 && !reading->is_last; k++)
            __builtin_prefetch(out + k * plane + CACHE_LINE, 1);
    }
}

static void begin_patch(struct patch *patch, const struct polar_places *places, size_t level_count,
                        size_t left, size_t top, size_t rows, uint8_t *planes)
{
    patch->rows = rows;
    patch->turns = places->turns + first_place(places, left, top);
    const float *depths = patch->depths = places->depths + first_place(places, left, top);
    patch->out = planes + top * places->width + left;
    patch->columns_left = places->width - left;
    real least = r_splat(RESAMPLE_MAX_LEVELS), most = r_splat(0);
    for (size_t y = 0; y < rows; y++) {
        real blend = patch->blends[y] = at_most(r_load(depths + y * LANES), (float)level_count - 1);
        patch->sums[y] = (struct squares){r_splat(0), r_splat(0), r_splat(0)};
        least = r_select(r_lt(blend, least), blend, least);
        most = r_select(r_lt(most, blend), blend, most);
    }
    patch->least = least;
    patch->most = most;
}

/* Each reading is finished after the next has begun, so that its pixels have come from memory. */
static void draw(const struct polar_places *places, const struct map_level *levels,
                 size_t level_count, uint32_t first, uint32_t count, uint8_t *planes)
{
    const struct polar_places p = *places;
    struct patch patches[2];
    struct reading readings[2];
    size_t begun = 0;
    for (size_t left = 0; left < p.width; left += LANES) {
        struct patch *patch = &patches[left / LANES % 2];
        begin_patch(patch, &p, level_count, left, first, count, planes);
        for (size_t i = 0; m_any(r_lt(r_splat((float)i - 1), patch->most)); i++) {
            if (!m_any(r_lt(patch->least, r_splat((float)i + 1))))
                continue;
            begin_reading(&readings[begun % 2], patch, levels, i);
            if (begun++)
                finish_reading(&readings[begun % 2], &readings[(begun - 1) % 2], &p);
        }
    }
    if (begun)
        finish_reading(&readings[(begun - 1) % 2], &readings[(begun - 1) % 2], &p);
}

const struct resample_kernel VARIANT(resample_kernel) = {locate, draw};
