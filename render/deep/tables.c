#include "render/deep/tables.h"

#include <stdlib.h>

enum { FIRST_ROOM = 256 };

/* NULL if memory ran out, and the array is then as it was. */
static void *with_room(void *array, size_t item_bytes, uint32_t count, uint32_t *room)
{
    if (count < *room)
        return array;
    uint32_t more = MAX(FIRST_ROOM, 2 * *room);
    array = reallocarray(array, more, item_bytes);
    if (array)
        *room = more;
    return array;
}

enum status tables_add_point(struct tables *tables, const struct deep_point *point,
                             struct error *err)
{
    if (tables->point_count == TABLES_MAX_POINTS)
        return fail(err, STATUS_TOO_LARGE, "iterations",
                    "the reference orbit of this view neither escapes nor repeats within %d steps, "
                    "which is as many as its memory limit holds: move the centre, or lower "
                    "iterations (8000000 always fits)",
                    TABLES_MAX_POINTS);
    struct deep_point *points =
        with_room(tables->points, sizeof *point, tables->point_count, &tables->point_room);
    if (!points)
        return fail_memory(err);
    tables->points = points;
    points[tables->point_count++] = *point;
    return STATUS_OK;
}

enum status tables_add_segment(struct tables *tables, const struct deep_segment *segment,
                               struct error *err)
{
    struct deep_segment *segments =
        with_room(tables->segments, sizeof *segment, tables->segment_count, &tables->segment_room);
    if (!segments)
        return fail_memory(err);
    tables->segments = segments;
    segments[tables->segment_count++] = *segment;
    return STATUS_OK;
}

size_t tables_bytes(const struct tables *tables)
{
    return tables->point_count * sizeof *tables->points +
           tables->segment_count * sizeof *tables->segments;
}

void tables_clear(struct tables *tables)
{
    free(tables->points);
    free(tables->segments);
    *tables = (struct tables){0};
}
