/* render/formula/trace.h: one sample's steps, with every value that its formula names. */
#pragma once
#include "render/engine.h"
#include "render/formula/program.h"

enum { TRACE_MAX_STEPS = 10000 };

struct trace {
    const struct program *program; /* the plan's, which has the names */
    struct executable code;
    const struct engine *device; /* that took the steps, or NULL for the CPU */
    double start[2], c[2];
    /* A row for each step: z, then each `let`, as a real and an imaginary part. */
    double *values;
    size_t steps, width;
};

struct trace_params {
    const struct plan *plan; /* prepared */
    struct engine *engine;   /* the CPU takes a deep plan's steps, whatever this is */
    uint32_t column, row;    /* of the sample, in the uncropped picture */
    size_t steps;            /* from 1 to TRACE_MAX_STEPS, and none past the sample's escape */
};

/* The caller clears *out with trace_clear(). STATUS_WAIT: the device is building its program. */
MUST_USE enum status trace_orbit(const struct trace_params *params, struct trace *out,
                                 struct error *err);

void trace_clear(struct trace *trace);
