#include "render/growable.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A mapping of its own moves without a copy, and goes back to the system when it is freed. */
static bool is_mapped(size_t room)
{
    return room > 128 << 10;
}

static void *reallocate(const struct growable *old, size_t room)
{
    if (!is_mapped(room))
        return realloc(old->data, room);
    if (is_mapped(old->room)) {
        void *data = mremap(old->data, old->room, room, MREMAP_MAYMOVE);
        return data == MAP_FAILED ? NULL : data;
    }
    void *data = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    /* Or a host that gives huge pages unasked would make 2 MB resident at a time. */
    madvise(data, room, MADV_NOHUGEPAGE);
    if (old->data)
        memcpy(data, old->data, old->room);
    free(old->data);
    return data;
}

bool growable_fit(struct growable *growable, size_t bytes)
{
    if (bytes <= growable->room)
        return true;
    size_t room = 256;
    while (room < bytes)
        room *= 2;
    void *data = reallocate(growable, room);
    if (data)
        *growable = (struct growable){data, room};
    return data;
}

void growable_clear(struct growable *growable)
{
    if (is_mapped(growable->room))
        munmap(growable->data, growable->room);
    else
        free(growable->data);
    *growable = (struct growable){0};
}
