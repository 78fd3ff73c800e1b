/* render/manager/bands.h: a job's rows, on their way from the engines to its output.
 *
 * The crop goes through in bands of whole rows. Once a band is rendered it is hashed, and its
 * strips are compressed on any thread. Bands then retire into the output, in order. */
#pragma once
#include <pthread.h>

#include "render/manager/checkpoint.h"
#include "render/manager/chunks.h"
#include "render/manager/job_params.h"

struct band_strip {
    struct strip strip;
    struct band *band;
    enum { STRIP_NEW, STRIP_HELD, STRIP_PAUSED, STRIP_COMPRESSED } state;
};

struct band {
    TAILQ_ENTRY(band) link;
    struct rect rect; /* pixels of the uncropped picture */
    struct chunk raw;
    size_t hashed_bytes;
    uint64_t pixels_left, iterations;
    double opened_ms;
    unsigned strip_count, strips_left; /* none if the rows are the output */
    struct band_strip strips[];
};

struct bands {
    const struct encoder *encoder;
    struct encoder_params encoding;
    struct encoder_memory encoder_memory;
    void *encoder_state;
    struct progress retired;
    struct chunks chunks;

    struct rect crop;
    size_t row_bytes;    /* as the engines deliver a row of pixels */
    uint32_t strip_rows; /* they depend on the picture alone, and so do the encoder's bytes */
    uint32_t band_rows, rows_opened;
    uint32_t paced_rows; /* the most in a band of a resumable job; otherwise 0 */
    uint64_t checkpoint_key;
    TAILQ_HEAD(, band) open;
    bool retiring; /* a worker has the first, with the checksum and the encoder */
};

/* Without the lock. It needs bands_destroy() even after a failure. */
MUST_USE enum status bands_init(struct bands *bands, const struct job_params *params, enum isa isa,
                                struct error *err);
/* Without the lock, before the first band: makes the encoder, for the plan that is rendered. */
MUST_USE enum status bands_begin(struct bands *bands, const struct job_params *params,
                                 struct error *err);
/* Without the lock, once no worker has the job: frees all but the output. It may be repeated. */
void bands_free_work(struct bands *bands);
void bands_destroy(struct bands *bands);

/* Makes the bands to come as large as a device's task of so many pixels. */
void bands_fit_task(struct bands *bands, uint64_t pixels);
/* How far rendering may run ahead of the output. */
uint64_t bands_window_pixels(const struct bands *bands);

bool bands_can_open(const struct bands *bands);
/* STATUS_AGAIN: the budget has no room, and bands_can_open() is false for now. */
MUST_USE enum status bands_open(struct bands *bands, struct band **out, struct error *err);
void band_count_rendered(struct band *band, struct rect part, uint64_t iterations);

/* The first strip that waits to be compressed, or NULL. A new one only if may_start. */
struct band_strip *bands_waiting_strip(const struct bands *bands, bool may_start);
bool bands_can_retire(const struct bands *bands);

/* Each does a slice of that work, and drops `lock` meanwhile. STATUS_AGAIN: unfinished. */
MUST_USE enum status bands_compress(struct bands *bands, struct band_strip *strip,
                                    uint32_t budget_us, pthread_mutex_t *lock, struct error *err);
MUST_USE enum status bands_retire(struct bands *bands, pthread_mutex_t *lock, struct error *err);

static inline uint64_t rect_pixels(struct rect rect)
{
    return (uint64_t)rect.width * rect.height;
}
