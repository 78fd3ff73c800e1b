/* tests/support/device.h: an OpenCL device beside the CPU. Failure aborts. */
#pragma once
#include <unistd.h>

#include "render/opencl/contexts.h"
#include "tests/support/harness.h"

/* The status of a call, which is repeated for as long as it says to wait. */
#define AWAITED(call)                             \
    ({                                            \
        enum status awaited;                      \
        while ((awaited = (call)) == STATUS_WAIT) \
            usleep(1000);                         \
        awaited;                                  \
    })

/* Makes PoCL the one driver that this process will load, whichever others the host has. */
void use_pocl(void);

/* PoCL's device. The caller destroys it. */
struct engine *must_open_device(const char *cache_dir);

/* The caller releases it. */
struct context *must_take_context(struct engine *device);

/* A cmocka group's set-up and tear-down, between which these two engines exist. */
int open_test_engines(void **state);
int close_test_engines(void **state);
extern struct engine *test_cpu, *test_device;

/* The device, advanced by budget_us at a time, gives the CPU's counts, pixels and sums. */
void assert_same_bytes(const struct view *view, uint32_t budget_us);
