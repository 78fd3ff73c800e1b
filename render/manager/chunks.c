#include "render/manager/chunks.h"

#include <assert.h>

#include "render/util.h"

struct queued_chunk {
    TAILQ_ENTRY(queued_chunk) link;
    struct chunk chunk, checkpoint;
};

enum status chunks_init(struct chunks *chunks, bool stream, size_t least_bytes, struct error *err)
{
    /* The request that brought the job holds a little too. Without a margin for that, a picture
     * that just fits the limit would be told for ever to try again. */
    size_t limit = memory_limit();
    if (least_bytes <= limit)
        least_bytes = MIN(least_bytes, limit - limit / 64);
    *chunks = (struct chunks){.stream = stream, .least_bytes = least_bytes};
    TAILQ_INIT(&chunks->queue);
    return reservation_set(&chunks->reservation, least_bytes, "the picture", err);
}

void chunks_destroy(struct chunks *chunks)
{
    while (!TAILQ_EMPTY(&chunks->queue)) {
        struct chunk chunk = chunks_take(chunks);
        chunk_free(&chunk);
    }
    chunk_free(&chunks->checkpoint);
    reservation_release(&chunks->reservation);
}

static size_t held_bytes(const struct chunks *chunks)
{
    return chunks->queued_bytes + chunks->lent_bytes + chunks->work_bytes;
}

bool chunks_make_room(struct chunks *chunks, size_t bytes)
{
    size_t wanted = held_bytes(chunks) + bytes;
    struct error err;
    chunks->refused = wanted > chunks->reservation.bytes &&
                      reservation_set(&chunks->reservation, wanted, "a band", &err) != STATUS_OK;
    return !chunks->refused;
}

static void release_surplus(struct chunks *chunks)
{
    size_t wanted = MAX(chunks->least_bytes, held_bytes(chunks));
    if (wanted < chunks->reservation.bytes) {
        struct reservation surplus =
            reservation_split(&chunks->reservation, chunks->reservation.bytes - wanted);
        reservation_release(&surplus);
    }
    chunks->refused = false;
}

void chunks_add_work(struct chunks *chunks, size_t bytes)
{
    chunks->work_bytes += bytes;
}

void chunks_drop_work(struct chunks *chunks, size_t bytes)
{
    assert(bytes <= chunks->work_bytes);
    chunks->work_bytes -= bytes;
    release_surplus(chunks);
}

void chunks_end_work(struct chunks *chunks)
{
    chunks->least_bytes = 0;
    release_surplus(chunks);
}

enum status chunks_append(struct chunks *chunks, struct chunk *chunk, struct error *err)
{
    if (!chunk->data)
        return STATUS_OK;
    struct queued_chunk *queued = malloc(sizeof *queued);
    if (!queued)
        return fail_memory(err);
    *queued = (struct queued_chunk){.chunk = *chunk};
    TAILQ_INSERT_TAIL(&chunks->queue, queued, link);
    chunks->queued_bytes += chunk->size;
    *chunk = (struct chunk){0};
    return STATUS_OK;
}

void chunks_add_checkpoint(struct chunks *chunks, struct chunk checkpoint)
{
    TAILQ_LAST(&chunks->queue, chunk_queue)->checkpoint = checkpoint;
}

struct chunk chunks_take_checkpoint(struct chunks *chunks)
{
    struct chunk checkpoint = chunks->checkpoint;
    chunks->checkpoint = (struct chunk){0};
    return checkpoint;
}

struct chunk chunks_take(struct chunks *chunks)
{
    struct queued_chunk *queued = TAILQ_FIRST(&chunks->queue);
    TAILQ_REMOVE(&chunks->queue, queued, link);
    struct chunk chunk = queued->chunk;
    chunk_free(&chunks->checkpoint);
    chunks->checkpoint = queued->checkpoint;
    free(queued);
    chunks->queued_bytes -= chunk.size;
    if (chunks->stream) {
        chunks->lent_bytes += chunk.size;
    } else {
        chunk.reservation = reservation_split(&chunks->reservation, chunk.size);
        chunks->least_bytes -= MIN(chunks->least_bytes, chunk.size);
    }
    return chunk;
}

void chunks_take_back(struct chunks *chunks)
{
    if (chunks->lent_bytes == 0)
        return;
    chunks->lent_bytes = 0;
    release_surplus(chunks);
}
