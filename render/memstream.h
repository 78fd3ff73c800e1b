/* render/memstream.h: a FILE that writes to memory, for text or bytes of a size not yet known. */
#pragma once
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

/* It must not move while it is open. */
struct memstream {
    FILE *file;
    char *data;
    size_t size; /* in bytes, once it is closed; a NUL follows them */
};

/* NULL if memory ran out, and then there is nothing to close. */
static inline FILE *memstream_open(struct memstream *stream)
{
    *stream = (struct memstream){0};
    stream->file = open_memstream(&stream->data, &stream->size);
    return stream->file;
}

/* Gives what was written, which the caller frees. NULL if it is not wanted or memory ran out. */
static inline char *memstream_close(struct memstream *stream, bool wanted)
{
    bool whole = !ferror(stream->file);
    if (fclose(stream->file) == 0 && whole && wanted)
        return stream->data;
    free(stream->data);
    return NULL;
}
