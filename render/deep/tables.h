/* render/deep/tables.h: builds all that deep kernels read for a view, a little at a time. Equal
 * views share their tables. Any thread may call these functions. */
#pragma once
#include "render/deep/view.h"

/* The most points in one view's references. With their segments they take 1.4 GB at most. */
enum { TABLES_MAX_POINTS = 1 << 24 };

struct tables;

/* Constant for as long as the tables are held. */
struct table_contents {
    const struct deep_params *params;
    const struct deep_point *points;
    const struct deep_segment *segments;
    size_t params_bytes, points_bytes, segments_bytes;
    uint64_t serial; /* never 0, and never the same for other tables */
};

/* Copies the view. With `keep` they stay cached after their last user. The caller gives them back
 * with tables_release(). NULL if memory ran out. */
struct tables *tables_acquire(const struct deep_view *view, bool keep);
void tables_release(struct tables *tables);

/* As a method's prepare(). STATUS_TOO_LARGE: they pass TABLES_MAX_POINTS, or their share of the
 * memory budget; that is remembered, so the same view is refused again at once.
 * STATUS_BUSY: other work holds the memory. */
MUST_USE enum status tables_prepare(struct tables *tables, uint32_t budget_us, double *progress,
                                    struct error *err);

/* NULL until they are complete. */
const struct table_contents *tables_contents(const struct tables *tables);
