/* render/opencl/task/batch.h: tasks that share their launches. One tile fills an eighth of a large
 * card, so those that wait together run together. Any other task is a batch of one. */
#pragma once
#include "render/opencl/task/layout.h"

struct batch;

/* Whether they have the same programs and the same tables. */
bool members_can_share(const struct member *a, const struct member *b);

/* The members are borrowed for this call only. Each one must later leave, by its index, and hold
 * its programs until then. */
MUST_USE enum status batch_create(const struct context *context,
                                  const struct member *const *members, size_t count,
                                  struct batch **out, struct error *err);

/* As struct engine_ops advances a task, but the work is for the whole batch. Different members may
 * call it at once, and take turns. */
MUST_USE enum status batch_advance(struct batch *batch, size_t index, const struct member *member,
                                   double budget_ms, struct error *err);

/* Never waits. The member gets no further launch, and the last to leave frees the batch. */
void batch_leave(struct batch *batch, size_t index);
