/* render/opencl/program/programs.h: a context's programs, built by a thread of its own and kept in
 * a bounded cache. Every function may be called from any thread. */
#pragma once
#include "render/opencl/device/device.h"
#include "render/opencl/program/flaws.h"

/* Built, warmed up, and allowed by the device's self-test. */
struct program {
    cl_program handle;
    cl_kernel kernel; /* `iterate` or `shade`; NULL if it has neither */
    double build_ms;
    _Atomic double step_ms; /* see pace.h */
};

/* Builds nothing until asked. */
MUST_USE enum status programs_create(const struct context *context, struct programs **out,
                                     struct error *err);

/* Drops the builds that have not begun, and waits for the one that has: OpenCL cannot stop it.
 * Every program must have been released. Destroying NULL does nothing. */
void programs_destroy(struct programs *programs);

/* As opencl_stop_building(). */
bool programs_stop_building(void);

/* Never waits. The caller holds *out until programs_release().
 * STATUS_WAIT: it is being built. STATUS_UNSUPPORTED: the device can never run it. */
MUST_USE enum status programs_get(struct programs *programs, const struct recipe *recipe,
                                  struct program **out, struct error *err);

/* Never waits. STATUS_WAIT: the device has not yet sat its test of known answers. */
MUST_USE enum status programs_flaws(struct programs *programs, struct flaws *out,
                                    struct error *err);

/* Releasing NULL does nothing. */
void programs_release(struct programs *programs, struct program *program);

/* The kernel of tally.cl, which is there once any program has been got. */
cl_kernel programs_tally(const struct programs *programs);
