/* render/deep/array.h: a table that grows at its end, within the memory budget. */
#pragma once
#include <stdint.h>

#include "render/memory.h"

/* Zeroed, it is empty. */
struct array {
    void *items;
    uint32_t count;
    size_t allocated_bytes;
    struct reservation reservation;
};

/* May move the items. Fails as reservation_set() does, and the array is then as it was. */
MUST_USE enum status array_append(struct array *array, const void *item, size_t item_bytes,
                                  struct error *err);

void array_clear(struct array *array);
