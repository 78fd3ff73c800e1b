/* server/benchmark/race.h: one picture, rendered by one engine after another. */
#pragma once
#include "server/benchmark/benchmark.h"

struct runner {
    const char *engine; /* as in a request */
    unsigned threads;   /* 0: as in the request */
    size_t device;      /* its index, or 0 unless the engine is one device */
    bool shown;         /* otherwise it is measured only for comparison */
    double median_ms;   /* in the last race; NaN once it has been left out */
};

struct runners {
    struct runner *each; /* the first is one core, which the others are compared with */
    size_t count, shown;
};

enum lineup {
    LINEUP_SCALING, /* 2 to N cores, the devices, `all` and `auto` */
    LINEUP_RIVALS,  /* the whole pool, which is always second, and the devices */
};

/* The engines that were asked for, or else the usual ones. The caller frees runners->each. */
MUST_USE enum status runners_choose(const struct benchmark *benchmark, enum lineup lineup,
                                    struct runners *runners, struct error *err);

/* Fails if the request cannot be raced. Otherwise puts it in the answer, resolved. */
MUST_USE enum status race_check(struct benchmark *benchmark, struct error *err);

/* Measures benchmark->request on each runner, and adds their rows. */
MUST_USE enum status race_run(struct benchmark *benchmark, struct runners *runners,
                              struct error *err);

extern const char *const race_columns[];
