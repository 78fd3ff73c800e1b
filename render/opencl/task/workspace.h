/* render/opencl/task/workspace.h: the queue and the memory of one batch. Allocating and pinning
 * cost more than a tile does, so workspaces are reused. On a card each has its own queue, which
 * lets one batch's result travel while another batch computes. */
#pragma once
#include "render/memory.h"
#include "render/opencl/device/device.h"

enum slot { SLOT_INPUTS, SLOT_RESULTS, SLOT_STATE, SLOT_LIVE, SLOT_PIXELS, SLOTS };

struct workspace_sizes { /* bytes */
    size_t device[SLOTS];
    size_t host;
};

struct workspace {
    cl_command_queue queue;
    cl_mem buffers[SLOTS];
    size_t sizes[SLOTS];
    struct pinned host;
    struct reservation reservation;
};

MUST_USE enum status workspaces_create(const struct context *context, struct workspaces **out,
                                       struct error *err);

/* Every workspace must have been given back. Destroying NULL does nothing. */
void workspaces_destroy(struct workspaces *pool);

/* Any thread. The caller holds *out, whose memory is not cleared, until workspace_give_back(). */
MUST_USE enum status workspace_take(struct workspaces *pool, const struct workspace_sizes *sizes,
                                    struct workspace **out, struct error *err);

/* One whose batch broke off is not `sound`, and is never used again. */
void workspace_give_back(struct workspaces *pool, struct workspace *workspace, bool sound);
