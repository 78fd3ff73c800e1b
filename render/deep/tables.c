#include "render/deep/tables.h"

#include "render/deep/params.h"

enum task { TASK_BEGIN, TASK_REFERENCE, TASK_BLA, TASK_COMPLETE, TASK_REFUSED };

struct tables {
    struct cache_entry entry;
    struct deep_view view;
    _Atomic enum task task;
    _Atomic double progress;
    struct table_contents contents; /* once complete */
    struct error refusal;           /* once refused */

    /* Under entry.worker, until then. */
    struct deep_params params;
    struct array points, segments;
    struct reference reference; /* the one under way */
    struct bla bla;
};

static struct cache_entry *create(const void *view)
{
    struct tables *tables = calloc(1, sizeof *tables);
    if (!tables)
        return NULL;
    deep_view_copy(&tables->view, view);
    return &tables->entry;
}

static void destroy(struct cache_entry *entry)
{
    struct tables *tables = (struct tables *)entry;
    reference_clear(&tables->reference, true);
    array_clear(&tables->points);
    array_clear(&tables->segments);
    deep_view_clear(&tables->view);
    free(tables);
}

static bool matches(const struct cache_entry *entry, const void *view)
{
    return deep_view_equal(&((const struct tables *)entry)->view, view);
}

static size_t reserved_bytes(const struct tables *tables)
{
    return tables->points.reservation.bytes + tables->segments.reservation.bytes;
}

/* Most of the work in unfinished tables is their orbit, which is cached by itself. */
static size_t bytes_of(const struct cache_entry *entry)
{
    const struct tables *tables = (const struct tables *)entry;
    return tables->task >= TASK_COMPLETE ? sizeof *tables + reserved_bytes(tables) : 0;
}

struct tables *tables_acquire(const struct deep_view *view, bool keep)
{
    static const struct cache_kind kind = {create, destroy, matches, bytes_of};
    struct cache_entry *entry = cache_acquire(&kind, view, view->shared);
    if (entry && keep)
        entry->keep = true;
    return (struct tables *)entry;
}

void tables_release(struct tables *tables)
{
    cache_release(&tables->entry);
}

/* One view leaves the idle entries their share of the budget, so that it cannot push them out on
 * its way to being refused. The orbit under way is as long as the points copied from it. */
static enum status check_size(const struct tables *tables, struct error *err)
{
    if (tables->points.count > TABLES_MAX_POINTS)
        return fail(err, STATUS_TOO_LARGE, "iterations",
                    "the reference orbit of this view neither escapes nor repeats within %d steps, "
                    "which is as many as its memory limit holds: move the centre, or lower "
                    "iterations (8000000 is always within it)",
                    TABLES_MAX_POINTS);
    size_t limit = memory_limit(), orbit = tables->reference.orbit ? tables->reference.length : 0;
    size_t share = limit - limit / CACHE_IDLE_SHARE;
    if (reserved_bytes(tables) + orbit * sizeof(struct deep_point) > share)
        return fail(err, STATUS_TOO_LARGE, "iterations",
                    "after %u steps, the reference orbit of this view needs more than the %zu MB "
                    "that it may take of this server's memory limit (--max-memory-mb): move the "
                    "centre, or lower iterations",
                    tables->points.count, share >> 20);
    return STATUS_OK;
}

static void refuse(struct tables *tables, const struct error *why)
{
    reference_clear(&tables->reference, false);
    array_clear(&tables->points);
    array_clear(&tables->segments);
    tables->refusal = *why;
    tables->entry.keep = true;
    tables->task = TASK_REFUSED;
}

static void complete(struct tables *tables)
{
    tables->contents = (struct table_contents){
        .params = &tables->params,
        .points = tables->points.items,
        .segments = tables->segments.items,
        .params_bytes = sizeof tables->params,
        .points_bytes = tables->points.count * sizeof(struct deep_point),
        .segments_bytes = tables->segments.count * sizeof(struct deep_segment),
        .serial = tables->entry.serial,
    };
    tables->progress = 1;
    tables->task = TASK_COMPLETE;
}

/* A Julia set away from its critical point has two references, and takes the tasks twice. */
static enum status work(struct tables *tables, struct error *err)
{
    struct reference *reference = &tables->reference;
    uint32_t points = tables->points.count;
    if (tables->task == TASK_BEGIN) {
        TRY(reference_init(reference, &tables->view, points ? reference : NULL, points, err));
        tables->task = TASK_REFERENCE;
    } else if (reference->end == REFERENCE_UNFINISHED) {
        TRY(reference_advance(reference, &tables->points, err));
    } else if (tables->task == TASK_REFERENCE) {
        bla_init(&tables->bla, reference, tables->points.items, &tables->segments);
        tables->task = TASK_BLA;
    } else if (!tables->bla.complete) {
        TRY(bla_advance(&tables->bla, err));
    } else {
        params_add_reference(&tables->params, reference, &tables->bla);
        if (reference->critical)
            complete(tables);
        else
            tables->task = TASK_BEGIN;
        return STATUS_OK;
    }
    return check_size(tables, err);
}

static double guess_progress(const struct reference *reference)
{
    double share = reference_progress(reference);
    return 0.95 * (!reference->critical ? share / 2 : reference->first ? (1 + share) / 2 : share);
}

static enum status build(struct tables *tables, double end_ms, struct error *err)
{
    while (tables->task < TASK_COMPLETE) {
        enum status status = work(tables, err);
        if (status == STATUS_TOO_LARGE)
            refuse(tables, err);
        TRY(status);
        tables->progress = MAX(tables->progress, guess_progress(&tables->reference));
        if (tables->task != TASK_COMPLETE && now_ms() >= end_ms)
            return STATUS_AGAIN;
    }
    return STATUS_OK;
}

enum status tables_prepare(struct tables *tables, uint32_t budget_us, double *progress,
                           struct error *err)
{
    enum status status = tables->task >= TASK_COMPLETE ? STATUS_OK : STATUS_WAIT;
    if (status == STATUS_WAIT && pthread_mutex_trylock(&tables->entry.worker) == 0) {
        status = build(tables, now_ms() + budget_us / 1e3, err);
        pthread_mutex_unlock(&tables->entry.worker);
    }
    *progress = tables->progress;
    if (tables->task != TASK_REFUSED)
        return status;
    *err = tables->refusal;
    return err->status;
}

const struct table_contents *tables_contents(const struct tables *tables)
{
    return tables->task == TASK_COMPLETE ? &tables->contents : NULL;
}
