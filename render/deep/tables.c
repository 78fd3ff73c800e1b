#include "render/deep/tables.h"

enum state { STATE_BUILDING, STATE_COMPLETE, STATE_REFUSED };

struct key {
    const struct builder *builder;
    const struct deep_view *view;
};

struct tables {
    struct cache_entry entry;
    const struct builder *builder;
    struct deep_view view;
    _Atomic enum state state;
    _Atomic double progress;
    struct error refusal; /* once refused */

    /* Under entry.worker, while they are being built. */
    struct headway headway;
    _Alignas(max_align_t) char work[];
};

static struct cache_entry *create(const void *wanted)
{
    const struct key *key = wanted;
    struct tables *tables = calloc(1, sizeof *tables + key->builder->work_bytes);
    if (!tables)
        return NULL;
    tables->builder = key->builder;
    deep_view_copy(&tables->view, key->view);
    return &tables->entry;
}

static void destroy(struct cache_entry *entry)
{
    struct tables *tables = (struct tables *)entry;
    if (tables->state != STATE_REFUSED)
        tables->builder->clear(tables->work, true);
    deep_view_clear(&tables->view);
    free(tables);
}

static bool matches(const struct cache_entry *entry, const void *wanted)
{
    const struct tables *tables = (const struct tables *)entry;
    const struct key *key = wanted;
    return tables->builder == key->builder && deep_view_equal(&tables->view, key->view);
}

/* Most of the work in unfinished tables is their orbit, which is cached by itself. */
static size_t bytes_of(const struct cache_entry *entry)
{
    const struct tables *tables = (const struct tables *)entry;
    size_t own = sizeof *tables + tables->builder->work_bytes;
    return tables->state == STATE_BUILDING ? 0 : own + tables->headway.bytes;
}

struct tables *tables_acquire(const struct builder *builder, const struct deep_view *view,
                              bool keep)
{
    static const struct cache_kind kind = {create, destroy, matches, bytes_of};
    struct cache_entry *entry = cache_acquire(&kind, &(struct key){builder, view}, view->shared);
    if (entry && keep)
        entry->keep = true;
    return (struct tables *)entry;
}

void tables_release(struct tables *tables)
{
    cache_release(&tables->entry);
}

/* One view leaves the idle entries their share of the budget, so that it cannot push them out on
 * its way to being refused. */
static enum status check_size(const struct tables *tables, struct error *err)
{
    const struct headway *headway = &tables->headway;
    uint32_t most = tables->builder->max_points;
    if (headway->points > most)
        return fail(err, STATUS_TOO_LARGE, "iterations",
                    "the reference orbit of this view neither escapes nor repeats within %u steps, "
                    "which is as many as a reference may have: move the centre, or lower "
                    "iterations (%u is always within it)",
                    most, most / 2000000 * 1000000);
    size_t limit = memory_limit(), share = limit - limit / CACHE_IDLE_SHARE;
    if (headway->bytes > share)
        return fail(err, STATUS_TOO_LARGE, "iterations",
                    "after %u steps, the reference orbit of this view needs more than the %zu MB "
                    "that it may take of this server's memory limit (--max-memory-mb): move the "
                    "centre, or lower iterations",
                    headway->points, share >> 20);
    return STATUS_OK;
}

static void refuse(struct tables *tables, const struct error *why)
{
    tables->builder->clear(tables->work, false);
    tables->headway.bytes = 0;
    tables->refusal = *why;
    tables->entry.keep = true;
    tables->state = STATE_REFUSED;
}

static enum status advance(struct tables *tables, struct error *err)
{
    TRY(tables->builder->advance(tables->work, &tables->view, &tables->headway, err));
    TRY(check_size(tables, err));
    bool complete = tables->headway.complete;
    tables->progress = complete ? 1 : MAX(tables->progress, 0.95 * tables->headway.progress);
    tables->state = complete ? STATE_COMPLETE : STATE_BUILDING;
    return STATUS_OK;
}

static enum status build(struct tables *tables, double end_ms, struct error *err)
{
    while (tables->state == STATE_BUILDING) {
        enum status status = advance(tables, err);
        if (status == STATUS_TOO_LARGE || status == STATUS_INVALID)
            refuse(tables, err);
        TRY(status);
        if (tables->state == STATE_BUILDING && now_ms() >= end_ms)
            return STATUS_AGAIN;
    }
    return STATUS_OK;
}

enum status tables_prepare(struct tables *tables, uint32_t budget_us, double *progress,
                           struct error *err)
{
    enum status status = tables->state == STATE_BUILDING ? STATUS_WAIT : STATUS_OK;
    if (status == STATUS_WAIT && pthread_mutex_trylock(&tables->entry.worker) == 0) {
        status = build(tables, now_ms() + budget_us / 1e3, err);
        pthread_mutex_unlock(&tables->entry.worker);
    }
    *progress = tables->progress;
    if (tables->state != STATE_REFUSED)
        return status;
    *err = tables->refusal;
    return err->status;
}

const void *tables_contents(const struct tables *tables)
{
    return tables->state == STATE_COMPLETE ? tables->work : NULL;
}

uint64_t tables_serial(const struct tables *tables)
{
    return tables->entry.serial;
}
