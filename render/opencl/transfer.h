/* render/opencl/transfer.h: a 4x4 matrix times many four-vectors on a device. With 32 bytes moved
 * for 28 operations, it measures the bus. Every function here waits. */
#pragma once
#include "render/engine.h"

struct transfer;

struct transfer_times {               /* milliseconds */
    double upload, compute, download; /* by the device's clock, each summed over the pieces */
    double total;                     /* by the host's; with overlap, less than their sum */
};

/* Builds the kernel, and allocates for `count` vectors, at least 1. The engine outlives *out.
 * *build_ms is what the build took, now or earlier. STATUS_UNSUPPORTED: it is no OpenCL device. */
MUST_USE enum status transfer_create(struct engine *engine, size_t count, struct transfer **out,
                                     double *build_ms, struct error *err);

/* Destroying NULL does nothing. */
void transfer_destroy(struct transfer *transfer);

/* 4 * count floats each, in pinned memory. The caller fills the input. */
float *transfer_input(struct transfer *transfer);
const float *transfer_output(const struct transfer *transfer);

/* With m the matrix's row r, output[r] = fma(m[3], w, fma(m[2], z, fma(m[1], y, m[0] * x))).
 * With overlap, the vectors go in pieces, so that some travel while others are multiplied. */
MUST_USE enum status transfer_run(struct transfer *transfer, const float matrix[16], bool overlap,
                                  struct transfer_times *times, struct error *err);
