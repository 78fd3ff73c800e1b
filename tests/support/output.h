/* tests/support/output.h: submitting a job, and reading it to its end. Failure aborts. */
#pragma once
#include "render/manager/manager.h"

/* Plans the view, and submits that. Only try_submit() lets the manager refuse. */
enum status try_submit(struct manager *manager, const struct view *view, struct job_params params,
                       struct job **job);
struct job *must_submit(struct manager *manager, const struct view *view, struct job_params params);

struct job_output {
    struct chunk bytes; /* a PNG's are its decoded pixels; the caller frees them */
    size_t chunks;
};

struct job_output read_output(struct job *job, const struct encoder *encoder);

/* RGBA pixels, as libpng reads them. Frees the file. */
struct chunk decode_png(struct chunk file);
