/* server/selftest/bytes.h: whether two engines give the same bytes. */
#pragma once
#include "render/manager/manager.h"

struct renderer {
    struct manager *manager;
    const char *engine; /* as in a request */
};

/* Renders the plan on both, as pixels and as counts or the channels that it names, and waits
 * however long a build takes. *differing is the first format in which they differ, or NULL.
 * STATUS_UNSUPPORTED: one of them refuses the plan. */
MUST_USE enum status selftest_compare(struct renderer subject, struct renderer trusted,
                                      struct plan *plan, const struct encoder **differing,
                                      struct error *err);

/* Waits for a job, reports on it, and releases it. Fails as the job did. */
MUST_USE enum status selftest_collect(struct job *job, struct job_report *report,
                                      struct error *err);
