/* render/opencl/task/task.h: a rectangle on a device. These are the functions of struct engine_ops.
 */
#pragma once
#include "render/engine.h"

MUST_USE enum status device_task_ready(struct engine *engine, const struct plan *plan,
                                       enum output output, struct error *err);
MUST_USE enum status device_task_start(struct engine *engine, const struct task_params *params,
                                       struct task **out, struct error *err);
MUST_USE enum status device_task_advance(struct task *handle, uint32_t budget_us,
                                         struct error *err);
void device_task_finish(struct task *handle);
