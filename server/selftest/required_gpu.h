/* server/selftest/required_gpu.h: --require-gpu asks that the best GPU has proved a render. */
#pragma once
#include "render/manager/manager.h"

struct required_gpu;

/* Waits until the GPU has given the CPU's bytes for a small picture, however long its build takes.
 * STATUS_UNSUPPORTED: there is none, or it cannot. The manager outlives *out. */
MUST_USE enum status required_gpu_prove(struct manager *manager, struct required_gpu **out,
                                        struct error *err);

/* From one thread; never waits. STATUS_BUSY: the GPU has failed, and has rendered nothing since.
 * Each such call has it try the picture again, since a server that is not ready gets no work. */
MUST_USE enum status required_gpu_check(struct required_gpu *gpu, struct error *err);

/* Freeing NULL does nothing. */
void required_gpu_free(struct required_gpu *gpu);
