/* server/benchmark/measurement.h: one request on one engine: a warm-up, and then the timed repeats.
 */
#pragma once
#include "render/measure/difference.h"
#include "server/benchmark/benchmark.h"

/* The caller sets the first four members, and zeroes the rest. */
struct measurement {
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
size_t measurement_picture_bytes(const struct request *request);
size_t measurement_row_bytes(const struct request *request);

/* Fails if the benchmark's request cannot be timed. Otherwise *resolved is a new reference to it,
 * with nothing left to decide. */
MUST_USE enum status measurement_check(struct benchmark *benchmark, json_t **resolved,
                                       struct error *err);

MUST_USE enum status measurement_run(struct measurement *measurement, struct error *err);

/* A new reference, or NULL if memory ran out. Its speedup is over base_ms. */
json_t *measurement_row(const struct measurement *measurement, double base_ms);

/* A row's members in order. `differing` is between the two, if there was a reference. */
#define MEASUREMENT_COLUMNS                                                                \
    "engine", "ran_on", "device", "threads", "width", "height", "precision", "compute_ms", \
        "min_ms", "max_ms", "spread", "transfer_ms", "compile_ms", "speedup"
#define MEASUREMENT_LAST_COLUMNS "run", "steps_per_second", "checksum", "request_hash"
