#include "render/deep/array.h"

#include <stdlib.h>

#include "render/util.h"

enum { RESERVED_AT_ONCE = 16 << 10 };

/* The allocation doubles, but only pages that have been written are resident, so only those are
 * reserved. */
static enum status make_room(struct array *array, size_t bytes, struct error *err)
{
    bytes = roundup(bytes, RESERVED_AT_ONCE);
    if (bytes > array->allocated_bytes) {
        void *items = realloc(array->items, 2 * bytes);
        if (!items)
            return fail_memory(err);
        array->items = items;
        array->allocated_bytes = 2 * bytes;
    }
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
    free(array->items);
    reservation_release(&array->reservation);
    *array = (struct array){0};
}
