#include "render/video/frames.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "render/util.h"

enum { HUGE_PAGE = 2 << 20, MOST_THREADS = 64, PIXELS_PER_THREAD = 1 << 16 };

struct frames {
    const struct zoom *zoom;
    const struct resample_kernel *kernel;
    struct polar_places places;
    struct map_level levels[RESAMPLE_MAX_LEVELS];
    uint8_t *planes;
    atomic_uint next_row;
    _Alignas(64) uint32_t words[];
};

static uint32_t ring_rows(const struct zoom *zoom, size_t level)
{
    struct row_range needed = zoom_rows_needed(zoom, level, 0);
    return (uint32_t)(needed.end - needed.first) + 2;
}

static size_t place_count(const struct view *view)
{
    return (size_t)roundup(view->crop.width, RESAMPLE_ALIGN) *
           roundup(view->crop.height, RESAMPLE_ROWS);
}

size_t frames_bytes(const struct view *view)
{
    return (size_t)3 * view->crop.width * view->crop.height;
}

size_t frames_memory(const struct zoom *zoom, const struct view *view)
{
    size_t words = 2 * place_count(view);
    for (size_t i = 0; i < zoom->level_count; i++)
        words += (size_t)(ring_rows(zoom, i) + 1) * (zoom->levels[i].columns + 1);
    return sizeof(struct frames) + words * sizeof(uint32_t) + frames_bytes(view);
}

enum status frames_create(const struct zoom *zoom, const struct view *view, enum isa isa,
                          struct frames **out, struct error *err)
{
    size_t bytes = roundup(frames_memory(zoom, view), HUGE_PAGE);
    struct frames *frames = aligned_alloc(HUGE_PAGE, bytes);
    if (!frames)
        return fail_memory(err);
    madvise(frames, bytes, MADV_HUGEPAGE); /* each row of a map would be on a page of its own */
    struct rect crop = view->crop;
    float *places = (float *)frames->words;
    frames->zoom = zoom;
    frames->kernel = PICK_VARIANT(resample_kernel, f32, isa);
    frames->places = (struct polar_places){places, places + place_count(view), crop.width,
                                           crop.height, roundup(crop.width, RESAMPLE_ALIGN)};
    frames->kernel->locate(&frames->places, (float)(crop.x + 0.5 - view->width / 2.0),
                           (float)(view->height / 2.0 - crop.y - 0.5),
                           (float)zoom->levels[0].radius);

    uint32_t *next = frames->words + 2 * place_count(view);
    for (size_t i = 0; i < zoom->level_count; i++) {
        const struct zoom_level *level = &zoom->levels[i];
        frames->levels[i] = (struct map_level){
            .pixels = next,
            .columns = level->columns,
            .rows = ring_rows(zoom, i),
            .least_depth = (float)level->least_depth,
            .most_depth = (float)level->most_depth,
            .rows_per_halving =
                (float)(zoom->outward ? -level->rows_per_halving : level->rows_per_halving),
        };
        next += (size_t)(frames->levels[i].rows + 1) * map_stride(&frames->levels[i]);
    }
    frames->planes = (uint8_t *)next;
    *out = frames;
    return STATUS_OK;
}

void frames_destroy(struct frames *frames)
{
    free(frames);
}

static size_t place_in_ring(const struct map_level *level, int64_t row)
{
    return (size_t)((row % level->rows + level->rows) % level->rows);
}

uint32_t *frames_row(struct frames *frames, size_t level, int64_t row)
{
    const struct map_level *ring = &frames->levels[level];
    return (uint32_t *)ring->pixels + place_in_ring(ring, row) * map_stride(ring);
}

/* The kernel reads a pixel's neighbours without wrapping round. */
static void repeat_edges(const struct map_level *ring)
{
    uint32_t *pixels = (uint32_t *)ring->pixels;
    size_t stride = map_stride(ring);
    for (size_t row = 0; row < ring->rows; row++)
        pixels[row * stride + ring->columns] = pixels[row * stride];
    memcpy(pixels + ring->rows * stride, pixels, stride * sizeof *pixels);
}

static void *draw_bands(void *argument)
{
    struct frames *frames = argument;
    uint32_t height = frames->places.height;
    for (uint32_t row; (row = atomic_fetch_add(&frames->next_row, RESAMPLE_ROWS)) < height;)
        frames->kernel->draw(&frames->places, frames->levels, frames->zoom->level_count, row,
                             MIN(RESAMPLE_ROWS, height - row), frames->planes);
    return NULL;
}

const uint8_t *frames_draw(struct frames *frames, uint32_t frame, unsigned threads)
{
    const struct zoom *zoom = frames->zoom;
    for (size_t i = 0; i < zoom->level_count; i++) {
        int64_t first = zoom_rows_needed(zoom, i, frame).first;
        double row = zoom_row_at(zoom, i, frame, zoom->levels[i].least_depth) - (double)first;
        frames->levels[i].first_row =
            (float)(row + (double)place_in_ring(&frames->levels[i], first));
        repeat_edges(&frames->levels[i]);
    }
    atomic_store(&frames->next_row, 0);

    size_t worthwhile = (size_t)frames->places.width * frames->places.height / PIXELS_PER_THREAD;
    pthread_t others[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < MIN(MIN(threads, worthwhile), MOST_THREADS) &&
           pthread_create(&others[started], NULL, draw_bands, frames) == 0)
        started++;
    draw_bands(frames);
    while (started)
        pthread_join(others[--started], NULL);
    return frames->planes;
}
