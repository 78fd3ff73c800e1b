#include "render/manager/bands.h"

#include <assert.h>

#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* redirects XXH3 to the widest vectors that this CPU has */
#endif

#include "render/util.h"

enum {
    STRIP_BYTES = 512 << 10, /* the pool's band, which stays in the cache until it is encoded */
    MAX_BAND_BYTES = 16 << 20,
    MAX_ROW_BYTES = 64 << 20,
    PACED_BAND_MS = 1000,
    WINDOW_BYTES = 16 << 20, /* how far rendering may run ahead of the output... */
    WINDOW_BANDS = 3,        /* ...or this, if it is more */
};

static uint32_t strip_rows_for(const struct bands *bands)
{
    if (bands->encoder->whole_picture)
        return bands->crop.height;
    size_t bytes = MIN(MAX(STRIP_BYTES, bands->row_bytes * STRIP_ALIGN), MAX_BAND_BYTES);
    size_t rows = MAX(bytes / bands->row_bytes, 1);
    return MIN(rows < STRIP_ALIGN ? rows : rows - rows % STRIP_ALIGN, bands->crop.height);
}

/* So many rows, and the most that they are encoded to. */
static size_t band_bytes(const struct bands *bands, uint32_t rows)
{
    return rows * bands->row_bytes +
           howmany(rows, bands->strip_rows) * bands->encoder_memory.output;
}

static enum status reserve(struct bands *bands, bool stream, struct error *err)
{
    const struct encoder *encoder = bands->encoder;
    size_t state = bands->encoder_memory.state;
    uint32_t height = bands->crop.height;
    bool keeps_output = !stream && !encoder->no_output && !encoder->whole_picture;
    /* A band's rows are freed as its output is kept, so it is the larger of the two that counts. */
    size_t least = keeps_output
                       ? MAX(height * bands->row_bytes,
                             state + bands->encoder_memory.output * height / bands->strip_rows)
                       : state + band_bytes(bands, bands->strip_rows);
    enum status status = chunks_init(&bands->chunks, stream, least, err);
    if (status == STATUS_TOO_LARGE)
        return fail(err, status, NULL,
                    "the picture needs %zu MB, and the limit is %zu MB (--max-memory-mb): %s",
                    howmany(least, 1 << 20), memory_limit() >> 20,
                    keeps_output ? "ask for it with stream=true" : "make it smaller, or crop it");
    chunks_add_work(&bands->chunks, state);
    return status;
}

enum status bands_init(struct bands *bands, const struct job_params *params, enum isa isa,
                       struct error *err)
{
    const struct view *view = &params->plan->view;
    const struct encoder *encoder = params->encoder;
    struct output_layout layout = output_layout(params->plan, encoder->input);
    *bands = (struct bands){
        .encoder = encoder,
        .encoding = encoder_params_of(params->plan),
        .crop = view->crop,
        .row_bytes = view->crop.width * layout.bytes * layout.side * layout.side,
    };
    bands->encoding.compression = params->compression;
    bands->encoding.quality = params->quality;
    bands->encoding.isa = isa;
    TAILQ_INIT(&bands->open);
    TRY(encoder_check_size(encoder, view, err));
    if (bands->row_bytes > MAX_ROW_BYTES)
        return fail(err, STATUS_TOO_LARGE, "width",
                    "the samples of one row of pixels pass %d MiB: lower width or samples, or crop",
                    MAX_ROW_BYTES >> 20);
    bands->band_rows = bands->strip_rows = strip_rows_for(bands);
    if (encoder->ops)
        bands->encoder_memory = encoder->ops->memory(&bands->encoding, bands->strip_rows);
    TRY(reserve(bands, params->stream, err));

    bands->retired.checksum = XXH3_createState();
    if (!bands->retired.checksum)
        return fail_memory(err);
    XXH3_64bits_reset(bands->retired.checksum);
    if (params->resumable || params->checkpoint.data)
        bands->checkpoint_key = checkpoint_key(params);
    if (params->resumable && !encoder->whole_picture && !encoder->no_output)
        bands->paced_rows = encoder->row_multiple ?: 1;
    if (params->checkpoint.data)
        TRY(checkpoint_read(params->checkpoint, bands->checkpoint_key, &bands->retired, err));
    bands->rows_opened = bands->retired.rows;
    return STATUS_OK;
}

enum status bands_begin(struct bands *bands, const struct job_params *params, struct error *err)
{
    const struct encoder *encoder = bands->encoder;
    if (!encoder->ops)
        return STATUS_OK;
    char *text = NULL;
    if (encoder->saves_request && params->saved_text && !(text = params->saved_text(params->plan)))
        return fail_memory(err);
    struct encoder_params encoding = bands->encoding;
    encoding.text = text;
    enum status status = encoder->ops->create(&encoding, &bands->encoder_state, err);
    free(text);
    return status;
}

static void free_band(const struct bands *bands, struct band *band)
{
    for (unsigned i = 0; i < band->strip_count; i++)
        encoder_strip_free(bands->encoder, &band->strips[i].strip);
    chunk_free(&band->raw);
    free(band);
}

void bands_free_work(struct bands *bands)
{
    for (struct band *band = TAILQ_FIRST(&bands->open), *next; band; band = next) {
        next = TAILQ_NEXT(band, link);
        free_band(bands, band);
    }
    TAILQ_INIT(&bands->open);
    if (bands->encoder_state)
        bands->encoder->ops->destroy(bands->encoder_state);
    bands->encoder_state = NULL;
}

void bands_destroy(struct bands *bands)
{
    bands_free_work(bands);
    XXH3_freeState(bands->retired.checksum);
    chunks_destroy(&bands->chunks);
}

void bands_fit_task(struct bands *bands, uint64_t pixels)
{
    uint64_t rows = MIN(pixels / bands->crop.width, MAX_BAND_BYTES / bands->row_bytes);
    bands->band_rows = MAX(rows / bands->strip_rows, 1) * bands->strip_rows;
}

static size_t window_bytes(const struct bands *bands)
{
    return MAX(WINDOW_BYTES, WINDOW_BANDS * bands->row_bytes * bands->band_rows);
}

uint64_t bands_window_pixels(const struct bands *bands)
{
    return window_bytes(bands) / bands->row_bytes * bands->crop.width;
}

/* Nothing is left that the job could free, so the next strip is within its least reservation. */
static bool holds_nothing(const struct bands *bands)
{
    const struct chunks *chunks = &bands->chunks;
    return TAILQ_EMPTY(&bands->open) &&
           (!chunks->stream || chunks->queued_bytes + chunks->lent_bytes == 0);
}

bool bands_can_open(const struct bands *bands)
{
    size_t rows = bands->rows_opened - bands->retired.rows + bands->band_rows;
    size_t unread = bands->chunks.stream ? bands->chunks.queued_bytes : 0;
    return bands->rows_opened < bands->crop.height &&
           (holds_nothing(bands) ||
            (!bands->chunks.refused && rows * bands->row_bytes + unread <= window_bytes(bands)));
}

/* A device's band is halved until the budget has room for it. 0 if not even a strip fits. */
static uint32_t affordable_rows(struct bands *bands)
{
    uint32_t left = MIN(bands->crop.height - bands->rows_opened, bands->paced_rows ?: UINT32_MAX);
    for (uint32_t strips = bands->band_rows / bands->strip_rows; strips > 0; strips /= 2) {
        uint32_t rows = MIN(strips * bands->strip_rows, left);
        if (chunks_make_room(&bands->chunks, band_bytes(bands, rows)))
            return rows;
    }
    return holds_nothing(bands) ? MIN(bands->strip_rows, left) : 0;
}

enum status bands_open(struct bands *bands, struct band **out, struct error *err)
{
    struct rect rect = bands->crop;
    rect.y += bands->rows_opened;
    rect.height = affordable_rows(bands);
    if (rect.height == 0)
        return STATUS_AGAIN;
    size_t size = rect.height * bands->row_bytes;
    unsigned strips = bands->encoder->ops ? howmany(rect.height, bands->strip_rows) : 0;
    struct band *band = malloc(sizeof *band + strips * sizeof *band->strips);
    /* Every stage reads or writes it in vectors, which should not straddle lines of the cache. */
    char *data = band ? aligned_alloc(64, roundup(size, 64)) : NULL;
    if (!data) {
        free(band);
        return fail_memory(err);
    }
    *band = (struct band){.rect = rect,
                          .raw = {.data = data, .size = size},
                          .pixels_left = rect_pixels(rect),
                          .opened_ms = now_ms(),
                          .strip_count = strips,
                          .strips_left = strips};
    for (uint32_t i = 0, row = 0; i < strips; i++, row += bands->strip_rows) {
        struct strip strip = {.rows = data + row * bands->row_bytes,
                              .y = bands->rows_opened + row,
                              .height = MIN(bands->strip_rows, rect.height - row)};
        band->strips[i] = (struct band_strip){strip, band, STRIP_NEW};
    }
    TAILQ_INSERT_TAIL(&bands->open, band, link);
    bands->rows_opened += rect.height;
    chunks_add_work(&bands->chunks, band_bytes(bands, rect.height));
    *out = band;
    return STATUS_OK;
}

void band_count_rendered(struct band *band, struct rect part, uint64_t iterations)
{
    assert(rect_pixels(part) <= band->pixels_left);
    band->pixels_left -= rect_pixels(part);
    band->iterations = add_counts(band->iterations, iterations);
}

struct band_strip *bands_waiting_strip(const struct bands *bands, bool may_start)
{
    struct band *band;
    TAILQ_FOREACH (band, &bands->open, link)
        for (unsigned i = 0; band->pixels_left == 0 && i < band->strip_count; i++)
            if (band->strips[i].state == STRIP_PAUSED ||
                (band->strips[i].state == STRIP_NEW && may_start))
                return &band->strips[i];
    return NULL;
}

enum status bands_compress(struct bands *bands, struct band_strip *strip, uint32_t budget_us,
                           pthread_mutex_t *lock, struct error *err)
{
    strip->state = STRIP_HELD;
    pthread_mutex_unlock(lock);
    enum status status =
        bands->encoder->ops->compress(bands->encoder_state, &strip->strip, budget_us, err);
    pthread_mutex_lock(lock);
    strip->state = status == STATUS_OK ? STRIP_COMPRESSED : STRIP_PAUSED;
    strip->band->strips_left -= status == STATUS_OK;
    return status;
}

/* The hash takes rows in order, so it is the one stage that a single thread must do. It begins
 * while other threads compress. */
bool bands_can_retire(const struct bands *bands)
{
    const struct band *first = TAILQ_FIRST(&bands->open);
    return !bands->retiring && first && first->pixels_left == 0 &&
           (first->hashed_bytes < first->raw.size || first->strips_left == 0);
}

static enum status emit(struct bands *bands, struct band *band, struct error *err)
{
    const struct encoder *encoder = bands->encoder;
    if (encoder->head && bands->retired.rows == 0) {
        struct chunk head;
        TRY(encoder->head(&bands->encoding, &head, err));
        enum status status = chunks_append(&bands->chunks, &head, err);
        chunk_free(&head);
        TRY(status);
    }
    if (!encoder->ops)
        return encoder->no_output ? STATUS_OK : chunks_append(&bands->chunks, &band->raw, err);
    for (unsigned i = 0; i < band->strip_count; i++) {
        if (encoder->ops->join)
            encoder->ops->join(bands->encoder_state, &band->strips[i].strip, &bands->retired.carry);
        TRY(chunks_append(&bands->chunks, &band->strips[i].strip.out, err));
    }
    return STATUS_OK;
}

/* Sizes the bands to come by the time that this one took, and leaves a checkpoint behind it. */
static void pace(struct bands *bands, const struct band *band)
{
    uint32_t multiple = bands->encoder->row_multiple ?: 1;
    double rows = band->rect.height * MIN(PACED_BAND_MS / (now_ms() - band->opened_ms), 2);
    bands->paced_rows = MAX((uint32_t)rows / multiple, 1) * multiple;
    if (bands->retired.rows < bands->crop.height)
        chunks_add_checkpoint(&bands->chunks,
                              checkpoint_write(&bands->retired, bands->checkpoint_key));
}

enum status bands_retire(struct bands *bands, pthread_mutex_t *lock, struct error *err)
{
    struct band *band = TAILQ_FIRST(&bands->open);
    assert(band->rect.y == bands->crop.y + bands->retired.rows);
    size_t size = MIN(band->raw.size - band->hashed_bytes, MAX_BAND_BYTES);
    if (size > 0) {
        bands->retiring = true;
        pthread_mutex_unlock(lock);
        XXH3_64bits_update(bands->retired.checksum, (char *)band->raw.data + band->hashed_bytes,
                           size);
        pthread_mutex_lock(lock);
        bands->retiring = false;
        band->hashed_bytes += size;
    }
    if (band->hashed_bytes < band->raw.size || band->strips_left > 0)
        return STATUS_AGAIN;

    TRY(emit(bands, band, err));
    uint32_t rows = band->rect.height;
    bands->retired.rows += rows;
    bands->retired.iterations = add_counts(bands->retired.iterations, band->iterations);
    if (bands->paced_rows)
        pace(bands, band);
    TAILQ_REMOVE(&bands->open, band, link);
    free_band(bands, band);
    chunks_drop_work(&bands->chunks, band_bytes(bands, rows));
    return STATUS_OK;
}
