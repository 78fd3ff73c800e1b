/* render/manager/model_cost.h: one engine's costs, and how sure we are of them.
 *
 *     time = launch + (samples * per sample + steps * per step) / threads + bytes * per byte
 *
 * Costs differ by orders of magnitude between devices, and noise is proportional, so a Kalman
 * filter follows their logarithms. That also keeps each of them positive. */
#pragma once
#include "render/manager/model.h"

/* Kinds of work that have costs of their own. */
enum work { WORK_F32, WORK_F64, WORK_DEEP, WORK_PROGRAM_F32, WORK_PROGRAM_F64, WORK_COUNT };

enum {
    TERM_LAUNCH,
    TERM_IDLE_CORES, /* a thread runs faster when its neighbours rest */
    TERM_SAMPLE,
    TERM_STEP = TERM_SAMPLE + WORK_COUNT,
    TERM_COUNT = TERM_STEP + WORK_COUNT,
};

/* Nothing but doubles, so that it can be stored as it is. */
struct cost {
    double log_ms[TERM_COUNT];
    double covariance[TERM_COUNT][TERM_COUNT];
    double copied_bytes, copied_ms; /* fading sums, whose ratio is the transfer rate */
    double surprise;                /* the last observation's error, if it was an outlier */
};

struct estimate {
    double ms;
    double doubt; /* the standard deviation of its logarithm */
};

/* A first guess, from what the engine says of itself. */
void cost_guess(struct cost *cost, const struct engine *engine);

/* `share` is the part of the engine that the job may use, above 0 and at most 1. */
struct estimate cost_estimate(const struct cost *cost, const struct workload *workload,
                              double share);
void cost_learn(struct cost *cost, const struct workload *workload, double share, double ms);
void cost_learn_transfer(struct cost *cost, double bytes, double ms);

/* Moves this fraction of the way back to knowing nothing, keeping the estimates. */
void cost_forget(struct cost *cost, double fraction);
