#include "render/deep/builder.h"

#include "render/deep/params.h"

enum task { TASK_BEGIN, TASK_REFERENCE, TASK_BLA, TASK_COMPLETE };

struct work {
    struct table_contents contents; /* once complete */
    enum task task;
    struct deep_params params;
    struct array points, segments;
    struct reference reference; /* the one under way */
    struct bla bla;
};

static void clear(void *memory, bool keep)
{
    struct work *work = memory;
    reference_clear(&work->reference, keep);
    array_clear(&work->points);
    array_clear(&work->segments);
}

static void complete(struct work *work)
{
    work->contents = (struct table_contents){
        .params = &work->params,
        .points = work->points.items,
        .segments = work->segments.items,
        .params_bytes = sizeof work->params,
        .points_bytes = work->points.count * sizeof(struct deep_point),
        .segments_bytes = work->segments.count * sizeof(struct deep_segment),
    };
    work->task = TASK_COMPLETE;
}

/* A Julia set away from its critical point has two references, and takes the tasks twice. */
static enum status do_task(struct work *work, const struct deep_view *view, struct error *err)
{
    struct reference *reference = &work->reference;
    uint32_t points = work->points.count;
    if (work->task == TASK_BEGIN) {
        TRY(reference_init(reference, view, points ? reference : NULL, points, err));
        work->task = TASK_REFERENCE;
    } else if (reference->end == REFERENCE_UNFINISHED) {
        TRY(reference_advance(reference, &work->points, err));
    } else if (work->task == TASK_REFERENCE) {
        bla_init(&work->bla, reference, work->points.items, &work->segments);
        work->task = TASK_BLA;
    } else if (!work->bla.complete) {
        TRY(bla_advance(&work->bla, err));
    } else {
        params_add_reference(&work->params, reference, &work->bla);
        if (reference->critical)
            complete(work);
        else
            work->task = TASK_BEGIN;
    }
    return STATUS_OK;
}

static double guess_progress(const struct reference *reference)
{
    double share = reference_progress(reference);
    return !reference->critical ? share / 2 : reference->first ? (1 + share) / 2 : share;
}

/* The orbit under way is as long as the points copied from it. */
static enum status advance(void *memory, const struct deep_view *view, struct headway *headway,
                           struct error *err)
{
    struct work *work = memory;
    TRY(do_task(work, view, err));
    size_t orbit = work->reference.orbit ? work->reference.length : 0;
    *headway = (struct headway){
        .complete = work->task == TASK_COMPLETE,
        .progress = guess_progress(&work->reference),
        .points = work->points.count,
        .bytes = work->points.reservation.bytes + work->segments.reservation.bytes +
                 orbit * sizeof(struct deep_point),
    };
    return STATUS_OK;
}

const struct builder quadratic_builder = {sizeof(struct work), advance, clear};
