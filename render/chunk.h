/* render/chunk.h: a piece of a job's output. */
#pragma once
#include <stdlib.h>

#include "render/memory.h"

struct chunk {
    void *data; /* from malloc() */
    size_t size;
    struct reservation reservation; /* empty if another covers it */
};

/* Gives back the data and the reservation, and leaves the chunk empty. */
static inline void chunk_free(struct chunk *chunk)
{
    free(chunk->data);
    reservation_release(&chunk->reservation);
    *chunk = (struct chunk){0};
}
