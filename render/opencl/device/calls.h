/* render/opencl/device/calls.h: the OpenCL API, with our statuses for its error codes. */
#pragma once
#include <stdbool.h>

#include <CL/cl.h>

#include "render/error.h"

/* STATUS_OK for CL_SUCCESS, and STATUS_UNSUPPORTED if the device's memory is too small, which harms
 * no other work. Otherwise STATUS_FAILED: "OpenCL could not <action>: <the code>". */
MUST_USE enum status check_call(cl_int code, const char *action, struct error *err);

/* An in-order queue whose events carry times. */
MUST_USE enum status queue_create(cl_context context, cl_device_id device, cl_command_queue *out,
                                  struct error *err);

/* Device memory that starts as a copy of data, or holds nothing if data is NULL. */
MUST_USE enum status buffer_create(cl_context context, cl_mem_flags flags, size_t size,
                                   const void *data, cl_mem *out, struct error *err);

/* Releasing NULL does nothing. Both leave NULL behind. */
void buffer_release(cl_mem *buffer);
void event_release(cl_event *event);

/* Page-locked host memory, which a device can copy to and from while it computes. */
struct pinned {
    cl_mem buffer;
    void *data;
    size_t size;
};

MUST_USE enum status pinned_create(cl_context context, cl_command_queue queue, size_t size,
                                   struct pinned *out, struct error *err);

/* Releasing a zeroed one does nothing, and one is left behind. */
void pinned_release(cl_command_queue queue, struct pinned *pinned);

struct argument {
    size_t size;
    const void *value;
};
#define VALUE(lvalue) ((struct argument){sizeof(lvalue), &(lvalue)})
#define BUFFER(lvalue) ((struct argument){sizeof(cl_mem), &(lvalue)})

struct kernel_call {
    const struct argument *arguments; /* ended by one whose size is 0 */
    size_t items[2];                  /* across and down; rounded up to whole groups */
    size_t group[2];
};

/* Any thread, on any kernel. done may be NULL. */
MUST_USE enum status kernel_enqueue(cl_command_queue queue, cl_kernel kernel,
                                    const struct kernel_call *call, cl_event *done,
                                    struct error *err);

/* How long a device may be silent before it counts as hung. A kernel's first launch may include
 * much of its compiling, which on a loaded host takes minutes. */
enum { LAUNCH_PATIENCE_MS = 60000, BUILD_PATIENCE_MS = 900000 };

/* These sleep until a command of the queue, or all that is in it, has run. */
MUST_USE enum status event_wait(cl_command_queue queue, cl_event event, double patience_ms,
                                struct error *err);
MUST_USE enum status queue_wait(cl_command_queue queue, double patience_ms, struct error *err);

/* Adds the time for which a command ran to *ms. Fails if the command did. */
MUST_USE enum status event_add_time(cl_event event, double *ms, struct error *err);
