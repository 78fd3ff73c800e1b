/* tests/support/output.h: reading a job to its end. Failure aborts. */
#pragma once
#include "render/manager/manager.h"

struct job_output {
    struct chunk bytes; /* a PNG's are its decoded pixels; the caller frees them */
    size_t chunks;
};

struct job_output read_output(struct job *job, enum format format);
