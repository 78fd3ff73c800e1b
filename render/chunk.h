/* render/chunk.h: a piece of a job's output. */
#pragma once
#include <stddef.h>

struct chunk {
    void *data; /* its holder frees it, with free() */
    size_t size;
};
