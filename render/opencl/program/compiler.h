/* render/opencl/program/compiler.h: from source to a program, through the disk's cache. All of it
 * waits. */
#pragma once
#include "render/opencl/device/device.h"

struct compilation {
    const struct context *context;
    const char *source, *options;
};

/* The caller releases *out.
 * STATUS_UNSUPPORTED: the device's compiler rejects the source, and err has the start of its log.
 */
MUST_USE enum status compile(const struct compilation *compilation, cl_program *out,
                             struct error *err);
