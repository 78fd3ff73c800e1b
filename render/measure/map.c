#include "render/measure/map.h"

#include <stdlib.h>

#include "render/cpu/engine.h"
#include "render/encoder/encoder.h"
#include "render/util.h"

enum { BAND_PIXELS = 1 << 18, MAX_SIDE = 8192 };

struct map {
    void *png;
    struct strip strip; /* its height is the rows gathered so far */
    uint32_t *pixels;
    uint32_t width, band_rows, rows_left;
};

static enum status begin(struct map *map, uint32_t width, uint32_t height, struct error *err)
{
    map->width = width;
    map->rows_left = height;
    map->band_rows = howmany(BAND_PIXELS, width);
    map->pixels = calloc((size_t)map->band_rows * width, sizeof *map->pixels);
    if (!map->pixels)
        return fail_memory(err);
    map->strip.rows = map->pixels;
    struct encoder_params params = {.width = width, .height = height};
    TRY(cpu_isa(&params.isa, err));
    return png_encoder.ops->create(&params, &map->png, err);
}

enum status map_create(uint32_t width, uint32_t height, struct map **out, struct error *err)
{
    if ((uint64_t)width * height > MAX_SIDE * MAX_SIDE)
        return fail(err, STATUS_TOO_LARGE, "width",
                    "a map may have as many pixels as %dx%d: make the picture smaller, or crop it",
                    MAX_SIDE, MAX_SIDE);
    struct map *map = calloc(1, sizeof *map);
    if (!map)
        return fail_memory(err);
    enum status status = begin(map, width, height, err);
    if (status == STATUS_OK)
        *out = map;
    else
        map_destroy(map);
    return status;
}

void map_destroy(struct map *map)
{
    if (!map)
        return;
    encoder_strip_free(&png_encoder, &map->strip);
    if (map->png)
        png_encoder.ops->destroy(map->png);
    free(map->pixels);
    free(map);
}

size_t map_memory(const struct map *map)
{
    enum { COPIES = 3 }; /* of a band: its pixels, their rows in the file, and those deflated */
    return COPIES * sizeof *map->pixels * map->band_rows * map->width;
}

uint32_t *map_row(struct map *map)
{
    return map->pixels + (size_t)map->strip.height * map->width;
}

enum status map_add_row(struct map *map, struct chunk *out, struct error *err)
{
    struct strip *strip = &map->strip;
    encoder_strip_free(&png_encoder, strip);
    strip->height++;
    if (--map->rows_left == 0 || strip->height == map->band_rows) {
        TRY(encoder_run(&png_encoder, map->png, strip, err));
        strip->y += strip->height;
        strip->height = 0;
    }
    *out = strip->out;
    return STATUS_OK;
}
