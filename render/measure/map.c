#include "render/measure/map.h"

#include <stdio.h>
#include <stdlib.h>

#include "render/cpu/engine.h"
#include "render/encoder/png.h"
#include "render/util.h"

enum { BAND_PIXELS = 1 << 18, SLICE_US = 100000, MAX_SIDE = 8192 };

struct map {
    struct png_band_params band; /* its height is the rows gathered so far */
    uint32_t *pixels;
    uint32_t band_rows, rows_left;
    struct png_sum sum;

    FILE *stream;
    char *file;
    size_t size;
};

static enum status append(struct map *map, struct chunk chunk, struct error *err)
{
    size_t written = fwrite(chunk.data, 1, chunk.size, map->stream);
    free(chunk.data);
    return written == chunk.size ? STATUS_OK : fail_memory(err);
}

static enum status begin(struct map *map, uint32_t width, uint32_t height, struct error *err)
{
    map->rows_left = height;
    map->band_rows = howmany(BAND_PIXELS, width);
    map->pixels = calloc((size_t)map->band_rows * width, sizeof *map->pixels);
    map->stream = open_memstream(&map->file, &map->size);
    if (!map->pixels || !map->stream)
        return fail_memory(err);
    map->band = (struct png_band_params){.pixels = map->pixels, .width = width, .first = true};
    TRY(cpu_isa(&map->band.isa, err));
    struct chunk head;
    TRY(png_head(width, height, NULL, &head, err));
    return append(map, head, err);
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
    if (map->stream)
        fclose(map->stream);
    free(map->file);
    free(map->pixels);
    free(map);
}

uint32_t *map_row(struct map *map)
{
    return map->pixels + (size_t)map->band.height * map->band.width;
}

enum status map_add_row(struct map *map, struct error *err)
{
    map->band.height++;
    map->rows_left--;
    if (map->rows_left > 0 && map->band.height < map->band_rows)
        return STATUS_OK;

    struct png_band *band = png_band_create(&map->band);
    if (!band)
        return fail_memory(err);
    struct chunk chunk;
    struct png_sum sum;
    enum status status;
    do
        status = png_band_advance(band, SLICE_US, &chunk, &sum, err);
    while (status == STATUS_AGAIN);
    png_band_free(band);
    TRY(status);
    png_sum_append(&map->sum, sum);
    map->band.height = 0;
    map->band.first = false;
    return append(map, chunk, err);
}

enum status map_finish(struct map *map, struct chunk *out, struct error *err)
{
    struct chunk tail;
    TRY(png_tail(map->sum, &tail, err));
    TRY(append(map, tail, err));
    bool closed = fclose(map->stream) == 0;
    map->stream = NULL;
    if (!closed || !map->file)
        return fail_memory(err);
    *out = (struct chunk){map->file, map->size};
    map->file = NULL;
    return STATUS_OK;
}
