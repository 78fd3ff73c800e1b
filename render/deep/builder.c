#include "render/deep/builder.h"

#include "render/deep/params.h"
#include "render/deep/rounding.h"

enum { SLICE_ENTRIES = 8192, MAX_POINTS = 1 << 29 };

enum task { TASK_BEGIN, TASK_REFERENCE, TASK_BLA, TASK_ROUND, TASK_COMPLETE };

struct work {
    struct table_contents contents; /* once complete */
    enum task task;
    struct deep_params params;
    struct points points;
    struct array segments;
    struct reference reference; /* the one under way */
    struct bla bla;
    uint32_t points_rounded, segments_rounded;
};

static void clear(void *memory, bool keep)
{
    struct work *work = memory;
    reference_clear(&work->reference, keep);
    points_clear(&work->points);
    array_clear(&work->segments);
}

/* Returns whether the whole table is rounded now. */
static bool round_some(struct array *table, const struct rounding *rounding, uint32_t *done)
{
    char *items = table->bytes.data;
    for (uint32_t end = MIN(table->count, *done + SLICE_ENTRIES); *done < end; ++*done)
        rounding->round(items + *done * rounding->to_bytes, items + *done * rounding->from_bytes);
    return *done == table->count;
}

static size_t bytes_in(const struct rounding *rounding, const struct deep_view *view)
{
    return view->real_bits == 32 ? rounding->to_bytes : rounding->from_bytes;
}

static void complete(struct work *work, const struct deep_view *view)
{
    if (view->real_bits == 32) {
        if (!round_some(&work->points.kept, &point_rounding, &work->points_rounded) ||
            !round_some(&work->segments, &segment_rounding, &work->segments_rounded))
            return;
        params_rounding.round(&work->params, &work->params);
    }
    work->contents = (struct table_contents){
        .params = &work->params,
        .points = work->points.kept.bytes.data,
        .blocks = work->points.blocks.bytes.data,
        .segments = work->segments.bytes.data,
        .params_bytes = bytes_in(&params_rounding, view),
        .points_bytes = work->points.kept.count * bytes_in(&point_rounding, view),
        .blocks_bytes = work->points.blocks.count * sizeof(struct deep_block),
        .segments_bytes = work->segments.count * bytes_in(&segment_rounding, view),
    };
    work->task = TASK_COMPLETE;
}

/* A Julia set away from its critical point has two references, and takes the tasks twice. */
static enum status do_task(struct work *work, const struct deep_view *view, struct error *err)
{
    struct reference *reference = &work->reference;
    uint32_t points = work->points.count;
    if (work->task == TASK_BEGIN) {
        if (points == 0)
            points_init(&work->points, orbit_key_formula(&view->orbit), view->real_bits == 64);
        TRY(reference_init(reference, view, points ? reference : NULL, points, err));
        work->task = TASK_REFERENCE;
    } else if (reference->end == REFERENCE_UNFINISHED) {
        TRY(reference_advance(reference, &work->points, err));
    } else if (work->task == TASK_REFERENCE) {
        bla_init(&work->bla, reference, work->points.table, &work->segments);
        work->task = TASK_BLA;
    } else if (!work->bla.complete) {
        TRY(bla_advance(&work->bla, err));
    } else if (work->task == TASK_BLA) {
        params_add_reference(&work->params, reference, &work->bla);
        work->task = reference->critical ? TASK_ROUND : TASK_BEGIN;
    } else {
        complete(work, view);
    }
    return STATUS_OK;
}

static double guess_progress(const struct reference *reference)
{
    double share = reference_progress(reference);
    return !reference->critical ? share / 2 : reference->first ? (1 + share) / 2 : share;
}

/* The orbit under way is about as large as the points copied from it. */
static enum status advance(void *memory, const struct deep_view *view, struct headway *headway,
                           struct error *err)
{
    struct work *work = memory;
    TRY(do_task(work, view, err));
    size_t points = points_bytes(&work->points);
    bool under_way = work->reference.orbit;
    *headway = (struct headway){
        .complete = work->task == TASK_COMPLETE,
        .progress = guess_progress(&work->reference),
        .points = work->points.count,
        .bytes = points + work->segments.reservation.bytes + (under_way ? points : 0),
    };
    return STATUS_OK;
}

const struct builder quadratic_builder = {sizeof(struct work), MAX_POINTS, advance, clear};
