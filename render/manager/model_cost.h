/* render/manager/model_cost.h: one engine's costs, and how sure we are of them.
 *
 *     time = launch + (samples * per sample + steps * per step) / threads + bytes * per byte
 *
 * where steps count for 1 + fill / samples each, since a small job leaves much of an engine idle.
 *
 * The costs are fitted to a varied sample of the engine's jobs, starting from a guess. They differ
 * by orders of magnitude between devices, and noise is proportional, so the fit is of logarithms.
 * That also keeps each cost positive. A Kalman filter, which keeps no jobs, is shorter; but on the
 * simulated engines of test_model.c it missed the target of 1.1 times the best engine's time more
 * often. */
#pragma once
#include "render/engine.h"
#include "render/manager/workload.h"

/* Kinds of work that have costs of their own. */
enum work {
    WORK_F32,
    WORK_F64,
    WORK_DEEP,
    WORK_DEEP32,
    WORK_PROGRAM_F32,
    WORK_PROGRAM_F64,
    WORK_COUNT
};

enum {
    TERM_LAUNCH,
    TERM_IDLE_CORES, /* a thread runs faster when its neighbours rest */
    TERM_FILL,       /* the samples that keep half of it busy */
    TERM_SAMPLE,
    TERM_STEP = TERM_SAMPLE + WORK_COUNT,
    TERM_COUNT = TERM_STEP + WORK_COUNT,
};

enum { COST_EXAMPLES = 128, COST_LONG_REST = 100 };

/* A job, as the fit sees it. */
struct example {
    uint32_t work;
    uint32_t cell; /* the same for jobs of about one size and depth */
    double samples, steps;
    double share; /* of the engine that it could use: above 0, and at most 1 */
    double transfer_ms, ms;
    double weight;
};

/* No pointers and no padding, so that it can be stored as it is. */
struct cost {
    double guess[TERM_COUNT], log_ms[TERM_COUNT];
    double covariance[TERM_COUNT][TERM_COUNT]; /* of log_ms */
    double copied_bytes, copied_ms;            /* fading sums, whose ratio is the transfer rate */

    struct example examples[COST_EXAMPLES]; /* oldest first */
    uint32_t example_count;
    uint16_t unfitted; /* examples since the last fit */
    uint16_t streak;   /* outliers in a row, on one side */
    double surprise;   /* the least of their errors */
    uint64_t rested;   /* jobs that other engines have had since its last */
};

struct estimate {
    double ms;
    double doubt; /* the standard deviation of its logarithm */
};

/* A first guess, from what the engine says of itself. */
void cost_guess(struct cost *cost, const struct engine *engine);

struct estimate cost_estimate(const struct cost *cost, const struct workload *workload,
                              double share);
void cost_learn(struct cost *cost, const struct observation *observation, double share);
void cost_learn_transfer(struct cost *cost, double bytes, double ms);
