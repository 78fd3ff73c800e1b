#include "render/opencl/task/workspace.h"

#include <pthread.h>
#include <stdlib.h>

#include "render/util.h"

enum { MAX_IDLE = 4 }; /* two for a poster's bands, and two for the tiles that overtake them */

struct workspaces {
    const struct context *context;
    pthread_mutex_t lock;
    struct workspace *idle[MAX_IDLE];
    size_t idle_count;
    cl_command_queue shared_queue; /* or NULL */
    struct reclaimer reclaimer;
};

/* OpenCL frees each object once the commands that use it have ended, so this need not wait. */
static void discard(struct workspace *workspace)
{
    for (size_t slot = 0; slot < SLOTS; slot++)
        buffer_release(&workspace->buffers[slot]);
    pinned_release(workspace->queue, &workspace->host);
    if (workspace->queue)
        clReleaseCommandQueue(workspace->queue);
    reservation_release(&workspace->reservation);
    free(workspace);
}

/* NULL if there is none. */
static struct workspace *take_idle(struct workspaces *pool)
{
    pthread_mutex_lock(&pool->lock);
    struct workspace *workspace = pool->idle_count ? pool->idle[--pool->idle_count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return workspace;
}

static bool discard_idle(void *pool, size_t bytes)
{
    (void)bytes;
    struct workspace *workspace = take_idle(pool);
    if (workspace)
        discard(workspace);
    return workspace != NULL;
}

enum status workspaces_create(const struct context *context, struct workspaces **out,
                              struct error *err)
{
    struct workspaces *pool = malloc(sizeof *pool);
    if (!pool)
        return fail_memory(err);
    *pool = (struct workspaces){.context = context,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .reclaimer = {.reclaim = discard_idle, .cache = pool}};
    memory_add_reclaimer(&pool->reclaimer);
    /* A CPU has no transfer to overlap, and PoCL 3.1 aborts if one kernel runs in two queues at
     * once on grids of different sizes. */
    enum status status =
        context->device->engine.kind == ENGINE_OPENCL_CPU
            ? queue_create(context->handle, context->device->id, &pool->shared_queue, err)
            : STATUS_OK;
    if (status == STATUS_OK)
        *out = pool;
    else
        workspaces_destroy(pool);
    return status;
}

void workspaces_destroy(struct workspaces *pool)
{
    if (!pool)
        return;
    memory_remove_reclaimer(&pool->reclaimer);
    while (discard_idle(pool, 0))
        continue;
    if (pool->shared_queue)
        clReleaseCommandQueue(pool->shared_queue);
    free(pool);
}

static enum status fit(const struct workspaces *pool, struct workspace *workspace,
                       const struct workspace_sizes *sizes, struct error *err)
{
    const struct context *context = pool->context;
    size_t in_host = MAX(workspace->host.size, sizes->host);
    for (size_t slot = 0; context->device->host_memory && slot < SLOTS; slot++)
        in_host += MAX(workspace->sizes[slot], sizes->device[slot]);
    TRY(reservation_set(&workspace->reservation, in_host, "the device", err));

    if (!workspace->queue && pool->shared_queue) {
        workspace->queue = pool->shared_queue;
        clRetainCommandQueue(workspace->queue);
    }
    if (!workspace->queue)
        TRY(queue_create(context->handle, context->device->id, &workspace->queue, err));
    for (size_t slot = 0; slot < SLOTS; slot++) {
        if (workspace->sizes[slot] >= sizes->device[slot])
            continue;
        buffer_release(&workspace->buffers[slot]);
        workspace->sizes[slot] = sizes->device[slot];
        TRY(buffer_create(context->handle, CL_MEM_READ_WRITE, sizes->device[slot], NULL,
                          &workspace->buffers[slot], err));
    }
    if (workspace->host.size >= sizes->host)
        return STATUS_OK;
    pinned_release(workspace->queue, &workspace->host);
    return pinned_create(context->handle, workspace->queue, sizes->host, &workspace->host, err);
}

enum status workspace_take(struct workspaces *pool, const struct workspace_sizes *sizes,
                           struct workspace **out, struct error *err)
{
    struct workspace *workspace = take_idle(pool) ?: calloc(1, sizeof *workspace);
    if (!workspace)
        return fail_memory(err);

    enum status status = fit(pool, workspace, sizes, err);
    if (status == STATUS_OK)
        *out = workspace;
    else
        discard(workspace);
    return status;
}

void workspace_give_back(struct workspaces *pool, struct workspace *workspace, bool sound)
{
    pthread_mutex_lock(&pool->lock);
    bool kept = sound && pool->idle_count < MAX_IDLE;
    if (kept)
        pool->idle[pool->idle_count++] = workspace;
    pthread_mutex_unlock(&pool->lock);
    if (!kept)
        discard(workspace);
}
