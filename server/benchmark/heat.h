/* server/benchmark/heat.h: one request on one engine: a warm-up, and then the timed repeats. */
#pragma once
#include "render/measure/difference.h"
#include "server/benchmark/benchmark.h"

/* The caller sets the first four members, and zeroes the rest. */
struct heat {
    struct benchmark *benchmark;
    struct request request; /* borrows its text from the benchmark's */
    char *reference;        /* the picture that the warm-up's is compared with, or NULL */
    bool sets_reference;    /* the warm-up's is copied there instead */

    struct difference difference;
    struct summary compute, transfer;
    double compile_ms;
    struct run_record last; /* but for its borrowed text */
    char last_id[RUN_ID_SIZE];
};

/* What a reference for this request takes, and what comparing one row with it takes. */
size_t heat_picture_bytes(const struct request *request);
size_t heat_row_bytes(const struct request *request);

/* Fails if the benchmark's request cannot be timed. Otherwise *resolved is a new reference to it,
 * with nothing left to decide. */
MUST_USE enum status heat_check(struct benchmark *benchmark, json_t **resolved, struct error *err);

MUST_USE enum status heat_run(struct heat *heat, struct error *err);

/* A new reference, or NULL if memory ran out. Its speedup is over base_ms. */
json_t *heat_row(const struct heat *heat, double base_ms);

/* A row's members in order. `differing` is between the two, if there was a reference. */
#define HEAT_COLUMNS                                                                       \
    "engine", "ran_on", "device", "threads", "width", "height", "precision", "compute_ms", \
        "min_ms", "max_ms", "spread", "transfer_ms", "compile_ms", "speedup"
#define HEAT_LAST_COLUMNS "run", "steps_per_second", "checksum", "request_hash"
