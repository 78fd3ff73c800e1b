#include "render/deep/points.h"

#include <math.h>

/* A relative error in Z is one in a sample's next d, and moves it by as much of its distance from
 * the reference. This is about what a segment's series may leave out in a large picture. */
#define DRIFT 0x1p-40
/* Below this fraction of the squared radius, that drift would spoil the gap. */
#define NARROW_GAP 0x1p-10

void points_init(struct points *points, struct deep_points formula, bool compresses)
{
    *points = (struct points){.table = formula, .compresses = compresses};
}

void points_clear(struct points *points)
{
    array_clear(&points->kept);
    array_clear(&points->blocks);
    points->count = 0;
}

size_t points_bytes(const struct points *points)
{
    return points->kept.reservation.bytes + points->blocks.reservation.bytes;
}

/* An absolute value folds where a part is 0, so there each part needs its own bits. */
static bool stands_for(const struct deep_points *table, const struct deep_point *predicted,
                       const struct deep_point *point)
{
    double x = fabs(point->x), y = fabs(point->y), size = table->folds & FOLD_ABS ? 0 : x + y;
    return fabs(predicted->x - point->x) <= DRIFT * (size ?: x) &&
           fabs(predicted->y - point->y) <= DRIFT * (size ?: y) &&
           (size > 0x1p-900 || (point->x_exponent == 0 && point->y_exponent == 0)) &&
           predicted->gap > NARROW_GAP * table->radius2;
}

static enum status keep(struct points *points, const struct deep_point *point, struct error *err)
{
    TRY(array_append(&points->kept, point, sizeof *point, err));
    points->table.kept = points->kept.bytes.data;
    points->last = *point;
    return STATUS_OK;
}

/* Without compression there are blocks all the same, so that the points read alike. */
static enum status append_to_block(struct points *points, const struct deep_point *point,
                                   struct error *err)
{
    uint32_t number = (points->count - DEEP_WHOLE_POINTS) / DEEP_BLOCK_POINTS;
    uint32_t within = points->count % DEEP_BLOCK_POINTS;
    if (number == points->blocks.count) {
        struct deep_block block = {.first = points->kept.count};
        TRY(array_append(&points->blocks, &block, sizeof block, err));
        points->table.blocks = points->blocks.bytes.data;
    }
    struct deep_point predicted = points_predict(points->table, points->last);
    if (within > 0 && points->compresses && stands_for(&points->table, &predicted, point)) {
        points->last = predicted;
        return STATUS_OK;
    }
    TRY(keep(points, point, err));
    ((struct deep_block *)points->blocks.bytes.data)[number].kept |= 1U << within;
    return STATUS_OK;
}

enum status points_append(struct points *points, const struct deep_point *point, struct error *err)
{
    TRY((points_are_whole(points->count) ? keep : append_to_block)(points, point, err));
    points->count++;
    return STATUS_OK;
}

void points_set_count(struct points *points, uint32_t count)
{
    uint32_t last = count - 1;
    points->table.kept = points->kept.bytes.data;
    points->table.blocks = points->blocks.bytes.data;
    points->last = points_at(points->table, last);
    points->count = points->kept.count = count;
    points->blocks.count = 0;
    if (points_are_whole(last))
        return;
    uint32_t number = (last - DEEP_WHOLE_POINTS) / DEEP_BLOCK_POINTS;
    ((struct deep_block *)points->blocks.bytes.data)[number].kept &=
        (2U << last % DEEP_BLOCK_POINTS) - 1;
    points->blocks.count = number + 1;
    points->kept.count = points_find(points->table, last).place + 1;
}
