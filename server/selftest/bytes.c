#include "server/selftest/bytes.h"

#include <math.h>

#include "render/util.h"

enum status selftest_collect(struct job *job, struct job_report *report, struct error *err)
{
    job_wait(job, INFINITY);
    job_report(job, report);
    job_release(job);
    if (report->state == JOB_DONE)
        return STATUS_OK;
    *err = report->error;
    return err->status;
}

static enum status render(struct renderer renderer, struct plan *plan,
                          const struct encoder *encoder, struct job_report *report,
                          struct error *err)
{
    struct job_params params = {.plan = plan, .engine = renderer.engine, .encoder = encoder};
    struct job *job;
    TRY(job_submit(renderer.manager, &params, &job, err));
    return selftest_collect(job, report, err);
}

enum status selftest_compare(struct renderer subject, struct renderer trusted, struct plan *plan,
                             const struct encoder **differing, struct error *err)
{
    const struct encoder *formats[] = {&png_encoder,
                                       plan->view.channels ? &npy_encoder : &iterations_encoder};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct job_report actual, expected;
        TRY(render(subject, plan, formats[i], &actual, err));
        TRY(render(trusted, plan, formats[i], &expected, err));
        if (actual.checksum != expected.checksum ||
            actual.iterations_total != expected.iterations_total) {
            *differing = formats[i];
            return STATUS_OK;
        }
    }
    *differing = NULL;
    return STATUS_OK;
}
