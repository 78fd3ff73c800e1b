/* render/deep/tables.h: builds all that deep kernels read for a view, a little at a time. Equal
 * views share their tables. Any thread may call these functions. */
#pragma once
#include "render/deep/view.h"

struct tables;

/* How far a builder has got. */
struct headway {
    bool complete;
    double progress; /* a guess, from 0 to 1 */
    uint32_t points;
    size_t bytes; /* that it has reserved, an orbit under way included */
};

/* Makes the tables of one family of formulas. Its work starts zeroed, and begins with what it
 * makes. */
struct builder {
    size_t work_bytes;
    uint32_t max_points; /* in one view's references */
    /* Works for a fraction of a millisecond, or for one step if that takes longer. After a failure
     * that is no refusal, it may be called again. The view lasts as long as the work. */
    enum status (*advance)(void *work, const struct deep_view *view, struct headway *headway,
                           struct error *err);
    /* `keep` says whether an orbit under way stays in the cache. */
    void (*clear)(void *work, bool keep);
};

/* Copies the view. With `keep` they stay cached after their last user. The caller gives them back
 * with tables_release(). NULL if memory ran out. */
struct tables *tables_acquire(const struct builder *builder, const struct deep_view *view,
                              bool keep);
void tables_release(struct tables *tables);

/* As a method's prepare(). STATUS_TOO_LARGE: they pass their builder's max_points, or their share
 * of the memory budget; that is remembered, so the same view is refused again at once. STATUS_BUSY:
 * other work holds the memory. */
MUST_USE enum status tables_prepare(struct tables *tables, uint32_t budget_us, double *progress,
                                    struct error *err);

/* What the builder has made, which is constant while they are held. NULL until it is complete. */
const void *tables_contents(const struct tables *tables);

/* Never 0, and never the same for other tables. */
uint64_t tables_serial(const struct tables *tables);
