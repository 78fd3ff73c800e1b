/* From finished bands to the job's output. */
#include <stdlib.h>

#include "render/manager/internal.h"

#ifdef __x86_64__
#include <xxh_x86dispatch.h> /* redirects XXH3 to the widest vectors that this CPU has */
#endif

enum status run_encode(struct job *job, struct error *err)
{
    struct band_strip *strip = bands_unencoded(job);
    strip->encoding = true;
    schedule_wake(job);
    pthread_mutex_unlock(&job->manager->lock);
    double start = now_ms();
    enum status status =
        job->params.encoder->ops->compress(job->encoder_state, &strip->strip, POOL_SLICE_US, err);
    double spent = now_ms() - start;
    pthread_mutex_lock(&job->manager->lock);
    strip->encoding = false;
    strip->compressed = status == STATUS_OK;
    strip->band->strips_left -= status == STATUS_OK;
    if (job->phase != PHASE_ENDED)
        job->report.timing.encode += spent;
    return status;
}

/* Moves *chunk, if there is one, to the end of the output. */
static enum status emit(struct job *job, struct chunk *chunk, struct error *err)
{
    if (!chunk->data)
        return STATUS_OK;
    struct queued_chunk *queued = malloc(sizeof *queued);
    if (!queued)
        return fail_memory(err);
    queued->chunk = *chunk;
    STAILQ_INSERT_TAIL(&job->chunks, queued, link);
    if (job->params.stream)
        job->held_bytes += chunk->size;
    *chunk = (struct chunk){0};
    return STATUS_OK;
}

static enum status emit_band(struct job *job, struct band *band, struct error *err)
{
    const struct encoder *encoder = job->params.encoder;
    if (!encoder->ops)
        return encoder->no_output ? STATUS_OK : emit(job, &band->raw, err);
    for (unsigned i = 0; i < band->strip_count; i++) {
        struct strip *strip = &band->strips[i].strip;
        TRY(encoder->ops->write(job->encoder_state, strip, POOL_SLICE_US, err));
        TRY(emit(job, &strip->out, err));
    }
    return STATUS_OK;
}

enum status run_retire(struct job *job, struct error *err)
{
    struct band *band = TAILQ_FIRST(&job->bands);
    job->retiring = true;
    pthread_mutex_unlock(&job->manager->lock);
    XXH3_64bits_update(job->checksum, band->raw.data, band->raw.size);
    pthread_mutex_lock(&job->manager->lock);
    job->retiring = false;
    if (job->phase == PHASE_ENDED)
        return STATUS_OK;

    struct rect crop = job->params.plan->view.crop;
    bool last = band->y + band->height == crop.y + crop.height;
    job->held_bytes -= band->raw.size;
    TRY(emit_band(job, band, err));
    TAILQ_REMOVE(&job->bands, band, link);
    band_free(job, band);

    if (last) {
        job->report.checksum = XXH3_64bits_digest(job->checksum);
        choice_learn(job);
        job_end(job, NULL);
    } else if (job->params.stream && !STAILQ_EMPTY(&job->chunks)) {
        if (TAILQ_EMPTY(&job->bands) && !bands_can_open(job))
            job->stalled_since_ms = now_ms();
        job_notify(job);
    }
    return STATUS_OK;
}
