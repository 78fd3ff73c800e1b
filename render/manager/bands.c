/* Cutting a job into bands, and bands into pieces. */
#include <stdlib.h>

#include "render/manager/internal.h"

enum {
    STRIP_BYTES = 512 << 10, /* the pool's band, which stays in the cache until it is encoded */
    MAX_BAND_BYTES = 16 << 20,
    WINDOW_BYTES = 16 << 20, /* how far rendering may run ahead of the output... */
    WINDOW_BANDS = 3,        /* ...or this, if it is more */
    MIN_PIECE_SAMPLES = VIEW_MAX_SAMPLES * VIEW_MAX_SAMPLES,
    MIN_SHARE_OF_TASK = 8, /* an engine that works alone takes no less than an eighth of a task */
    /* Cuts fall on multiples of these, so that vectors and work-groups are full. */
    CUT_ROWS = 8,
    CUT_COLUMNS = 16,
};

static uint32_t samples_per_pixel(const struct job *job)
{
    uint32_t side = job->params.plan->view.samples;
    return side * side;
}

static uint64_t round_down_unless_small(uint64_t value, uint32_t multiple)
{
    return value < multiple ? MAX(value, 1) : value - value % multiple;
}

/* A band is one strip, or as many as fill the largest task of the job's devices. */
void bands_begin(struct job *job)
{
    uint64_t bytes = MIN(MAX(STRIP_BYTES, job->row_bytes * CUT_ROWS), MAX_BAND_BYTES);
    job->strip_rows = (uint32_t)round_down_unless_small(bytes / job->row_bytes, CUT_ROWS);

    uint64_t samples = 0;
    for (size_t i = POOL + 1; i < job->manager->count; i++)
        if (job->share[i] > 0)
            samples = MAX(samples, job->manager->stations[i].engine->task_samples);
    uint64_t rows = MIN(samples / samples_per_pixel(job) / job->params.plan->view.crop.width,
                        MAX_BAND_BYTES / job->row_bytes);
    job->band_rows = (uint32_t)MAX(rows / job->strip_rows, 1) * job->strip_rows;
    job->phase = PHASE_RENDER;
}

static size_t window_bytes(const struct job *job)
{
    return MAX(WINDOW_BYTES, WINDOW_BANDS * job->row_bytes * job->band_rows);
}

bool bands_can_open(const struct job *job)
{
    return job->rows_opened < job->params.plan->view.crop.height &&
           job->held_bytes + job->band_rows * job->row_bytes <= window_bytes(job);
}

static struct piece *piece_create(struct band *band, struct rect rect)
{
    struct piece *piece = malloc(sizeof *piece);
    if (piece)
        *piece = (struct piece){.band = band, .rect = rect};
    return piece;
}

/* Returns the new band's one piece, which waits with the others. */
static struct piece *open_band(struct job *job)
{
    struct rect rect = job->params.plan->view.crop;
    rect.y += job->rows_opened;
    rect.height = MIN(job->band_rows, rect.height - job->rows_opened);
    size_t size = rect.height * job->row_bytes;
    unsigned strips = job->params.encoder->ops ? howmany(rect.height, job->strip_rows) : 0;
    struct band *band = malloc(sizeof *band + strips * sizeof *band->strips);
    struct piece *piece = piece_create(band, rect);
    void *data = malloc(size);
    if (!band || !piece || !data) {
        free(band);
        free(piece);
        free(data);
        return NULL;
    }
    *band = (struct band){.y = rect.y,
                          .height = rect.height,
                          .raw = {.data = data, .size = size},
                          .pixels_left = rect_pixels(rect),
                          .strip_count = strips,
                          .strips_left = strips};
    for (uint32_t i = 0, row = 0; i < strips; i++, row += job->strip_rows)
        band->strips[i] =
            (struct band_strip){.band = band,
                                .strip = {.rows = (char *)data + row * job->row_bytes,
                                          .y = job->rows_opened + row,
                                          .height = MIN(job->strip_rows, rect.height - row)}};
    TAILQ_INSERT_TAIL(&job->bands, band, link);
    TAILQ_INSERT_TAIL(&job->pieces, piece, link);
    job->rows_opened += rect.height;
    job->held_bytes += size;
    return piece;
}

void band_free(const struct job *job, struct band *band)
{
    for (unsigned i = 0; i < band->strip_count; i++)
        encoder_strip_free(job->params.encoder, &band->strips[i].strip);
    free(band->raw.data);
    free(band);
}

struct piece *bands_waiting_piece(const struct job *job, size_t engine, bool may_start)
{
    struct piece *piece;
    TAILQ_FOREACH (piece, &job->pieces, link)
        if (piece->task ? piece->engine == engine : may_start)
            return piece;
    return NULL;
}

/* Of what is left to the engines that have not failed. */
static double share_of(const struct job *job, size_t index)
{
    double total = 0;
    for (size_t i = 0; i < job->manager->count; i++)
        total += job->share[i];
    return job->share[index] / total;
}

/* Pieces shrink as the job nears its end, so that all workers finish together. Beside other engines
 * the window is the end, or a slow engine's piece would keep a fast one from the next band. */
static uint64_t piece_pixels(const struct job *job, size_t index)
{
    const struct engine *engine = job->manager->stations[index].engine;
    unsigned workers = index == POOL ? job->threads : engine->workers;
    double share = share_of(job, index), samples = engine->task_samples;
    uint64_t pixels = job->pixels_unstarted;
    if (share < 1)
        pixels =
            MIN(pixels, window_bytes(job) / job->row_bytes * job->params.plan->view.crop.width);
    if (workers > 1 || share < 1) {
        double least = MAX(samples * share / MIN_SHARE_OF_TASK, MIN_PIECE_SAMPLES);
        double fair = (double)pixels * samples_per_pixel(job) * share / (2 * workers);
        samples = MIN(samples, MAX(least, fair));
    }
    return (uint64_t)samples / samples_per_pixel(job);
}

/* Leaves `rest`, a part of the piece's rectangle, waiting behind it. */
static bool split_off(struct job *job, struct piece *piece, struct rect rest)
{
    if (rect_pixels(rest) == 0)
        return true;
    struct piece *remainder = piece_create(piece->band, rest);
    if (remainder)
        TAILQ_INSERT_AFTER(&job->pieces, piece, remainder, link);
    return remainder != NULL;
}

static bool cut_to_size(struct job *job, struct piece *piece, uint64_t pixels)
{
    struct rect all = piece->rect;
    if (rect_pixels(all) <= pixels)
        return true;
    uint64_t rows = round_down_unless_small(MAX(pixels / all.width, CUT_ROWS), CUT_ROWS);
    uint32_t height = (uint32_t)MIN(all.height, rows);
    uint64_t columns = pixels / height;
    uint32_t width =
        columns >= all.width ? all.width : (uint32_t)round_down_unless_small(columns, CUT_COLUMNS);
    piece->rect = (struct rect){all.x, all.y, width, height};
    struct rect below = {all.x, all.y + height, all.width, all.height - height};
    struct rect beside = {all.x + width, all.y, all.width - width, height};
    return split_off(job, piece, below) && split_off(job, piece, beside);
}

struct piece *bands_take_piece(struct job *job, size_t engine, bool may_start)
{
    struct piece *piece = bands_waiting_piece(job, engine, may_start) ?: open_band(job);
    if (!piece || (!piece->task && !cut_to_size(job, piece, piece_pixels(job, engine))))
        return NULL;
    TAILQ_REMOVE(&job->pieces, piece, link);
    return piece;
}

struct band_strip *bands_unencoded(const struct job *job)
{
    struct band *band;
    TAILQ_FOREACH (band, &job->bands, link)
        for (unsigned i = 0; band->pixels_left == 0 && i < band->strip_count; i++)
            if (!band->strips[i].encoding && !band->strips[i].compressed)
                return &band->strips[i];
    return NULL;
}

bool bands_can_retire(const struct job *job)
{
    const struct band *first = TAILQ_FIRST(&job->bands);
    return !job->retiring && first && first->pixels_left == 0 && first->strips_left == 0;
}
