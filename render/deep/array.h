/* render/deep/array.h: a table that grows at its end, within the memory budget. */
#pragma once
#include <stdint.h>
#include <string.h>

#include "render/growable.h"
#include "render/memory.h"

/* Zeroed, it is empty. */
struct array {
    struct growable bytes;
    uint32_t count;
    struct reservation reservation;
};

/* Both may move the items. They fail as reservation_set() does, and the array is then as it was.
 * The first leaves new items unset. */
MUST_USE enum status array_resize(struct array *array, uint32_t count, size_t item_bytes,
                                  struct error *err);

MUST_USE static inline enum status array_append(struct array *array, const void *item,
                                                size_t item_bytes, struct error *err)
{
    size_t used = array->count * item_bytes;
    if (used + item_bytes <= array->reservation.bytes)
        array->count++;
    else
        TRY(array_resize(array, array->count + 1, item_bytes, err));
    memcpy((char *)array->bytes.data + used, item, item_bytes);
    return STATUS_OK;
}

void array_clear(struct array *array);
