/* render/deep/tables.h: a reference's points and segments, as they grow. */
#pragma once
#include "kernels/frame.h"
#include "render/deep/wide.h"
#include "render/error.h"

/* The most points in one reference. With their segments they take 1.5 GB at most. */
enum { TABLES_MAX_POINTS = 1 << 24 };

/* Zeroed, they are empty. */
struct tables {
    struct deep_point *points;
    struct deep_segment *segments;
    uint32_t point_count, point_room;
    uint32_t segment_count, segment_room;
};

/* Both may move the table. STATUS_TOO_LARGE: there are TABLES_MAX_POINTS already. */
MUST_USE enum status tables_add_point(struct tables *tables, const struct deep_point *point,
                                      struct error *err);
MUST_USE enum status tables_add_segment(struct tables *tables, const struct deep_segment *segment,
                                        struct error *err);

size_t tables_bytes(const struct tables *tables);
void tables_clear(struct tables *tables);

/* Multiplies by the point's Z. */
static inline struct wide_matrix point_matrix(const struct deep_point *point)
{
    return matrix_of_complex(wide_make(point->x, point->x_exponent),
                             wide_make(point->y, point->y_exponent));
}

static inline struct wide point_squared_size(const struct deep_point *point)
{
    struct wide x = wide_make(point->x, point->x_exponent),
                y = wide_make(point->y, point->y_exponent);
    return wide_add(wide_mul(x, x), wide_mul(y, y));
}

/* The derivative of a step from the point. */
static inline struct wide_matrix point_jacobian(enum formula formula,
                                                const struct deep_point *point)
{
    struct wide_matrix m = point_matrix(point);
    bool mirrors = formula == FORMULA_TRICORN ||
                   (formula == FORMULA_BURNING_SHIP && (point->x < 0) != (point->y < 0));
    for (int i = 0; i < 4; i++)
        m.entries[i] *= mirrors && i >= 2 ? -2 : 2;
    return m;
}
