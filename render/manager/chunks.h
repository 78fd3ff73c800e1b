/* render/manager/chunks.h: a job's chunks until they are read, and its part of the memory budget.
 *
 * From its submission a job reserves the least with which it can finish. It takes more only while
 * the budget has room, and never waits for it, so jobs cannot deadlock. */
#pragma once
#include <sys/queue.h>

#include "render/chunk.h"

struct chunks {
    bool stream;
    TAILQ_HEAD(chunk_queue, queued_chunk) queue;
    size_t queued_bytes; /* in those */
    size_t lent_bytes;   /* in the one that a stream's reader has */
    size_t work_bytes;   /* in the open bands and the encoder */

    struct chunk checkpoint; /* that follows the last one taken, or empty */

    size_t least_bytes;
    struct reservation reservation;
    bool refused; /* the budget had no room for more, and the job has freed nothing since */
};

/* Without the lock. After a failure it needs no chunks_destroy(). */
MUST_USE enum status chunks_init(struct chunks *chunks, bool stream, size_t least_bytes,
                                 struct error *err);
void chunks_destroy(struct chunks *chunks);

/* Whether the budget has room for so much more work. If so it is reserved until the next change. */
bool chunks_make_room(struct chunks *chunks, size_t bytes);
void chunks_add_work(struct chunks *chunks, size_t bytes);
void chunks_drop_work(struct chunks *chunks, size_t bytes);
/* No more work will come, so only the chunks need memory. */
void chunks_end_work(struct chunks *chunks);

/* Moves *chunk, unless it is empty, to the end of the output. */
MUST_USE enum status chunks_append(struct chunks *chunks, struct chunk *chunk, struct error *err);
/* Takes over a checkpoint that follows the last chunk, which must exist. */
void chunks_add_checkpoint(struct chunks *chunks, struct chunk checkpoint);
struct chunk chunks_take_checkpoint(struct chunks *chunks);

/* Takes the first chunk, which must exist. See job_read() for who accounts for it. */
struct chunk chunks_take(struct chunks *chunks);
/* A stream's reader has freed the chunk that it took. */
void chunks_take_back(struct chunks *chunks);
