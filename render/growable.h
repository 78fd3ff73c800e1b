/* render/growable.h: bytes that grow at their end, and keep little more resident than has been
 * written to them. realloc() would keep the pages that it moved from, outside the memory budget. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* Zeroed, it is empty. */
struct growable {
    void *data;
    size_t room; /* in bytes */
};

/* Makes room for at least so many bytes, which may move the data. If memory runs out it returns
 * false, and all is as it was. */
bool growable_fit(struct growable *growable, size_t bytes);

void growable_clear(struct growable *growable);
