/* server/benchmark/benchmark.h: one benchmark, from what was asked to its rows. */
#pragma once
#include "render/measure/summary.h"
#include "server/runs/work.h"

enum { BENCHMARK_MAX_REPEATS = 100, BENCHMARK_MAX_NAMES = 32 };

struct benchmark {
    struct work *work;
    struct manager *manager;

    /* What was asked. */
    const json_t *parameters;
    const struct benchmark_type *type;
    enum { AS_JSON, AS_CSV, AS_NDJSON, AS_SVG } format; /* NDJSON has a line for each event */
    struct request request;
    const char *engines[BENCHMARK_MAX_NAMES + 1]; /* ended by NULL; empty: the usual ones */
    unsigned repeats;
    uint64_t vectors;

    json_t *answer; /* it owns the next two */
    json_t *rows, *warnings;
    json_t *first_members;      /* owned, or NULL: what each row now begins with */
    const char *const *columns; /* for CSV: the type's, unless its check() gives others */
    void *data;                 /* the type's own, from malloc(), or NULL */
    bool begun;
    size_t runs_done, runs_total;
};

struct benchmark_type {
    const char *name;
    /* Refuses what it cannot do, before any work. */
    enum status (*check)(struct benchmark *benchmark, struct error *err);
    /* Calls benchmark_begin(), and then adds the rows. */
    enum status (*run)(struct benchmark *benchmark, struct error *err);
    const char *const *columns; /* for CSV; ended by NULL */
    void (*chart)(FILE *out, const json_t *answer);
};

extern const struct benchmark_type engines_benchmark, sizes_benchmark, transfer_benchmark,
    sweep_benchmark, standard_benchmark;

/* For the types. Those that are given a value take the reference, even on failure, and NULL means
 * that memory ran out. */

/* Reads a parameter that lists names, or is one, into zeroed room for BENCHMARK_MAX_NAMES. */
MUST_USE enum status benchmark_read_names(const json_t *parameters, const char *parameter,
                                          const char *example, const char **names,
                                          struct error *err);

/* Makes the benchmark's request the parameters' one, with these fields set too. It borrows them,
 * and they may be NULL. */
MUST_USE enum status benchmark_set_request(struct benchmark *benchmark, const json_t *fields,
                                           struct error *err);

/* Each row from now on begins with this member. */
MUST_USE enum status benchmark_head_rows(struct benchmark *benchmark, const char *name,
                                         json_t *value, struct error *err);

/* `measured` counts the rows, and those that are measured only for comparison. */
MUST_USE enum status benchmark_begin(struct benchmark *benchmark, size_t rows, size_t measured,
                                     struct error *err);

/* After the warm-up and after each repeat. Fails as work_check() does. */
MUST_USE enum status benchmark_count_run(struct benchmark *benchmark, struct error *err);

MUST_USE enum status benchmark_add_row(struct benchmark *benchmark, json_t *row, struct error *err);

/* Adds a member to the answer. */
MUST_USE enum status benchmark_set(struct benchmark *benchmark, const char *name, json_t *value,
                                   struct error *err);

/* `fact` is the warning's short form, for formats that have no room for it. A warning is given
 * once. */
MUST_USE enum status benchmark_warn(struct benchmark *benchmark, const char *warning,
                                    const char *fact, struct error *err);

/* Counts the runs that are left of a row that was given up. */
void benchmark_skip_row(struct benchmark *benchmark);

/* What to make of a device's outcome. If it failed or cannot do the work, and nobody asked for it
 * by name, that becomes a warning and the benchmark goes on. */
MUST_USE enum status benchmark_excuse(struct benchmark *benchmark, const char *device,
                                      enum status status, struct error *err);

/* Sends one line of NDJSON, if that is the format. */
MUST_USE enum status benchmark_tell(struct benchmark *benchmark, const char *event, json_t *details,
                                    struct error *err);

/* A measured number, to four significant digits; null if it is not finite. */
json_t *json_figure(double value);
