#include "render/deep/array.h"

#include <sys/mman.h>

#include "render/util.h"

enum { SMALL_STEP = 16 << 10, HUGE_PAGE = 2 << 20 };

/* Only pages that have been written are resident, so only those are reserved. A small budget cannot
 * spare the unused part of a huge one. The items move last, when nothing else can fail. */
static enum status make_room(struct array *array, size_t bytes, struct error *err)
{
    bool huge = bytes > HUGE_PAGE && memory_limit() / HUGE_PAGE > 64;
    size_t before = array->reservation.bytes;
    bytes = roundup(bytes, huge ? HUGE_PAGE : SMALL_STEP);
    TRY(reservation_set(&array->reservation, bytes, "the reference orbit", err));
    if (!growable_fit(&array->bytes, bytes)) {
        TRY(reservation_set(&array->reservation, before, "the reference orbit", err));
        return fail_memory(err);
    }
    if (huge)
        madvise(array->bytes.data, array->bytes.room, MADV_HUGEPAGE);
    return STATUS_OK;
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
    growable_clear(&array->bytes);
    reservation_release(&array->reservation);
    *array = (struct array){0};
}
