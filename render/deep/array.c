#include "render/deep/array.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "render/util.h"

enum { SMALL_STEP = 16 << 10, HUGE_PAGE = 2 << 20 };

/* malloc would copy a growing array and keep the pages that it left, outside the budget. A mapping
 * of its own moves without a copy, and its pages go back to the system when it is freed. */
static bool is_mapped(size_t allocated_bytes)
{
    return allocated_bytes > HUGE_PAGE;
}

static void *reallocate(const struct array *array, size_t bytes)
{
    if (!is_mapped(bytes))
        return realloc(array->items, bytes);
    if (is_mapped(array->allocated_bytes)) {
        void *items = mremap(array->items, array->allocated_bytes, bytes, MREMAP_MAYMOVE);
        return items == MAP_FAILED ? NULL : items;
    }
    void *items = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (items == MAP_FAILED)
        return NULL;
    madvise(items, bytes, MADV_HUGEPAGE);
    if (array->items)
        memcpy(items, array->items, array->reservation.bytes);
    free(array->items);
    return items;
}

/* The allocation doubles, but only pages that have been written are resident, so only those are
 * reserved. */
static enum status make_room(struct array *array, size_t bytes, struct error *err)
{
    bytes = roundup(bytes, SMALL_STEP);
    if (bytes > array->allocated_bytes) {
        size_t doubled = is_mapped(2 * bytes) ? roundup(2 * bytes, HUGE_PAGE) : 2 * bytes;
        void *items = reallocate(array, doubled);
        if (!items)
            return fail_memory(err);
        array->items = items;
        array->allocated_bytes = doubled;
    }
    if (is_mapped(array->allocated_bytes))
        bytes = roundup(bytes, HUGE_PAGE);
    return reservation_set(&array->reservation, bytes, "the reference orbit", err);
}

enum status array_resize(struct array *array, uint32_t count, size_t item_bytes, struct error *err)
{
    if (count * item_bytes > array->reservation.bytes)
        TRY(make_room(array, count * item_bytes, err));
    array->count = count;
    return STATUS_OK;
}

void array_clear(struct array *array)
{
    if (is_mapped(array->allocated_bytes))
        munmap(array->items, array->allocated_bytes);
    else
        free(array->items);
    reservation_release(&array->reservation);
    *array = (struct array){0};
}
