/* render/opencl/device/device.h: an OpenCL device, as the files of render/opencl share it. */
#pragma once
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "render/engine.h"
#include "render/opencl/device/calls.h"

/* Tasks that have started, and wait to share a launch. */
struct waiting_list {
    pthread_mutex_t lock;
    pthread_cond_t joined; /* some have been given their batch */
    TAILQ_HEAD(, device_task) tasks;
};

/* Bit n is set if the device got answer n of kernels/opencl/known_answer.h wrong. */
struct flaws {
    unsigned f32, f64;
};

struct test_result {
    enum status status; /* STATUS_WAIT: there is none yet */
    struct error error;
    struct flaws flaws;
};

struct device {
    struct engine engine;
    cl_device_id id;
    bool exact_f32_division; /* it offers correctly rounded division and roots */
    bool host_memory;        /* its buffers are in this process, and so in the memory budget */
    uint64_t largest_buffer;
    uint32_t busy_samples; /* fewer leave part of it idle, and take no less time */
    double least_rate;     /* steps of z^2 + c that it surely takes in a millisecond, or 0 */

    char *cache_dir; /* for built programs, or NULL */
    struct contexts *contexts;
    struct waiting_list waiting;
    pthread_mutex_t test_lock;
    struct test_result last_test;
};

/* An OpenCL context, and all that lives in it. */
struct context {
    const struct device *device;
    cl_context handle;
    cl_mem gamma;
    struct programs *programs;
    struct table_cache *tables;
    struct workspaces *workspaces;

    atomic_uint references;
    atomic_bool failed;
};

/* Describes the usable devices, the best first, up to `cache_dir`. Returns how many, at most
 * `room`. why->detail says why any driver or device gave none, and is otherwise empty. */
size_t devices_find(struct device *devices, size_t room, struct error *why);

/* STATUS_UNSUPPORTED: the engine is of another kind. */
MUST_USE enum status device_of(struct engine *engine, struct device **out, struct error *err);
