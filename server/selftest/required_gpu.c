#include "server/selftest/required_gpu.h"

#include <stdlib.h>

#include "server/selftest/bytes.h"

struct required_gpu {
    struct manager *manager;
    size_t index;
    const char *id;
    struct plan *plan;
    struct job *retry; /* or NULL */
};

static enum status prove(struct required_gpu *gpu, struct error *err)
{
    TRY(manager_find_engine(gpu->manager, "gpu", &gpu->index, err));
    gpu->id = manager_engine(gpu->manager, gpu->index)->id;
    struct view view = view_defaults;
    view.width = view.height = 64;
    view.iterations = 256;
    view.precision = PRECISION_F32;
    TRY(plan_create(&view, &gpu->plan, err));
    const struct encoder *differing;
    TRY(selftest_compare((struct renderer){gpu->manager, gpu->id},
                         (struct renderer){gpu->manager, "cpu"}, gpu->plan, &differing, err));
    return differing ? fail(err, STATUS_FAILED, NULL, "%s does not give the CPU's bytes", gpu->id)
                     : STATUS_OK;
}

enum status required_gpu_prove(struct manager *manager, struct required_gpu **out,
                               struct error *err)
{
    struct required_gpu *gpu = malloc(sizeof *gpu);
    if (!gpu)
        return fail_memory(err);
    *gpu = (struct required_gpu){.manager = manager};
    struct error why;
    if (prove(gpu, &why) != STATUS_OK) {
        required_gpu_free(gpu);
        return fail(err, STATUS_UNSUPPORTED, "require_gpu", "--require-gpu: %.490s", why.detail);
    }
    *out = gpu;
    return STATUS_OK;
}

enum status required_gpu_check(struct required_gpu *gpu, struct error *err)
{
    if (gpu->retry && job_wait(gpu->retry, 0)) {
        job_release(gpu->retry);
        gpu->retry = NULL;
    }
    if (!manager_state(gpu->manager).failing[gpu->index])
        return STATUS_OK;
    struct job_params params = {.plan = gpu->plan, .engine = gpu->id, .encoder = &json_encoder};
    if (!gpu->retry)
        TRY(job_submit(gpu->manager, &params, &gpu->retry, err));
    return fail(err, STATUS_BUSY, NULL, "the GPU %s has failed, and has rendered nothing since",
                gpu->id);
}

void required_gpu_free(struct required_gpu *gpu)
{
    if (!gpu)
        return;
    job_release(gpu->retry);
    plan_release(gpu->plan);
    free(gpu);
}
