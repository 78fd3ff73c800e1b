/* render/measure/product.h: a 4x4 matrix times many four-vectors, timed on one core or on a device.
 * It is bound by memory as a fractal is by arithmetic, so on a device it measures the bus. Every
 * function here waits. */
#pragma once
#include "render/manager/manager.h"
#include "render/opencl/transfer.h"

enum { PRODUCT_VECTOR_BYTES = 16 };

struct product;

struct product_params {
    size_t engine; /* 0: one of the pool's cores */
    bool simd;     /* on a core */
    bool overlap;  /* on a device: some vectors travel while others are multiplied */
    size_t vectors;
};

/* Of the host, for the caller to reserve. */
size_t product_memory(const struct manager *manager, const struct product_params *params);

/* The manager outlives *out. *build_ms is what a device's kernel took to build. */
MUST_USE enum status product_create(struct manager *manager, const struct product_params *params,
                                    struct product **out, double *build_ms, struct error *err);

/* Destroying NULL does nothing. */
void product_destroy(struct product *product);

/* Multiplies once, with the engines to itself. The first run is a warm-up. Later ones teach the
 * cost model a device's transfer rate. */
MUST_USE enum status product_run(struct product *product, struct transfer_times *times,
                                 struct error *err);

/* How many of the last run's vectors differ from those of the scalar code. */
uint64_t product_differing(const struct product *product);
