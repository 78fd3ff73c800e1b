/* render/manager/workload.h: a job, as the cost model sees it. */
#pragma once
#include <stddef.h>

#include "render/view.h"

/* Its size, as far as that can be known beforehand. */
struct workload {
    enum precision precision;
    bool program; /* the formula is the user's own */
    double samples;
    double steps; /* the probe's estimate */
    double bytes; /* of raw output */
};

/* A job that one engine finished. */
struct observation {
    size_t engine;
    unsigned threads;
    struct workload workload;
    double busy_ms; /* wall time for which the engine was at work on it */
    double transfer_ms;
};
