#include "server/runs/settle.h"

#include "render/probe.h"
#include "server/runs/run.h"

enum { SLICE_US = 5000, RETRY_MS = 2 };

/* Whether to call again; if not, *status is final. */
static bool goes_on(struct work *work, enum status *status, struct error *err)
{
    if (*status != STATUS_AGAIN && *status != STATUS_WAIT)
        return false;
    *status = *status == STATUS_WAIT ? work_wait(work, RETRY_MS, err) : work_check(work, err);
    return *status == STATUS_OK;
}

static enum status settle(struct work *work, struct probe *probe, struct plan **plan,
                          struct error *err)
{
    struct plan *settled = NULL;
    double progress;
    enum status status;
    do
        status = probe_advance(probe, SLICE_US, &progress, &settled, err);
    while (goes_on(work, &status, err));
    TRY(status);
    plan_release(*plan);
    *plan = settled;
    pthread_mutex_lock(&work->run->runs->lock);
    run_settle(work->run, settled);
    pthread_mutex_unlock(&work->run->runs->lock);
    return STATUS_OK;
}

enum status work_settle(struct work *work, struct plan **plan, struct error *err)
{
    if (!(*plan)->provisional)
        return STATUS_OK;
    struct probe *probe;
    TRY(probe_create(*plan, manager_engine(work->service->manager, 0), false, &probe, err));
    enum status status = settle(work, probe, plan, err);
    probe_destroy(probe);
    return status;
}
