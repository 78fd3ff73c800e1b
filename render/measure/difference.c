#include "render/measure/difference.h"

#include <math.h>
#include <string.h>

#include "render/util.h"

static const uint32_t OPAQUE = 0xff000000, RED = 0x0000ff, GREY = 0x010101;

size_t difference_row_bytes(const struct difference *difference)
{
    return (size_t)difference->crop.width * difference->side * difference->side * sizeof(uint32_t);
}

/* Pixels come row by row, so the top never rises. */
static void widen_bounds(struct rect *bounds, uint32_t px, uint32_t py)
{
    if (bounds->width == 0)
        *bounds = (struct rect){px, py, 1, 1};
    uint32_t right = MAX(bounds->x + bounds->width, px + 1);
    bounds->x = MIN(bounds->x, px);
    bounds->width = right - bounds->x;
    bounds->height = py + 1 - bounds->y;
}

static bool add_pixel(struct difference *difference, const uint32_t *a, const uint32_t *b,
                      uint32_t x)
{
    uint32_t side = difference->side;
    uint32_t px = difference->crop.x + x, py = difference->crop.y + difference->rows;
    uint64_t before = difference->samples;
    for (uint32_t sy = 0; sy < side; sy++) {
        for (uint32_t sx = 0; sx < side; sx++) {
            size_t i = ((size_t)sy * difference->crop.width + x) * side + sx;
            if (a[i] == b[i])
                continue;
            if (difference->samples < DIFFERENCE_FIRST)
                difference->first[difference->samples] =
                    (struct differing_sample){px, py, sx, sy, a[i], b[i]};
            difference->samples++;
        }
    }
    if (difference->samples == before)
        return false;
    difference->pixels++;
    widen_bounds(&difference->bounds, px, py);
    return true;
}

/* It cycles, so that there is detail at any depth. */
static uint32_t grey_of(uint32_t count)
{
    float phase = fmodf(sqrtf((float)count), 16);
    return count ? GREY * (96 - (uint32_t)(9 * fabsf(phase - 8))) : 0;
}

void difference_add_row(struct difference *difference, const uint32_t *a, const uint32_t *b,
                        uint32_t *map)
{
    if (map || memcmp(a, b, difference_row_bytes(difference)) != 0) {
        for (uint32_t x = 0; x < difference->crop.width; x++) {
            bool differs = add_pixel(difference, a, b, x);
            if (map)
                map[x] = OPAQUE | (differs ? RED : grey_of(a[(size_t)x * difference->side]));
        }
    }
    difference->rows++;
}
