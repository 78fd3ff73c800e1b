/* tests/support/simulated.h: a device of any speed, which fails on demand. */
#pragma once
#include <stdatomic.h>

#include "render/manager/manager.h"

/* Set the members after `engine` at any time. */
struct simulated {
    struct engine engine;

    /* If it is not 0, a task takes this long and draws nothing, so it can be faster than any real
     * engine here. Its picture is right only where no sample escapes. */
    _Atomic double steps_per_ms;
    const uint32_t *frame;    /* or NULL: such a task copies its pixels from this whole picture */
    _Atomic double launch_ms; /* added to each task */

    _Atomic enum status readiness;  /* what ready() answers */
    _Atomic enum status refusal;    /* what start() answers */
    atomic_int tasks_until_failure; /* negative: never. A failing task spoils its output. */
    atomic_uint tasks_started;
};

/* A GPU named opencl:0, whose compute units set the first guess of its speed. A manager that is
 * given it frees it. */
struct simulated *simulated_create(unsigned compute_units);

/* A manager with the pool and this device. */
struct manager *simulated_manager(struct simulated *device, unsigned threads);
