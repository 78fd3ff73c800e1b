/* render/opencl/program/flaws.h: a device proves known answers before it gets strict work. What
 * it claims to support is not enough, since a driver's compiler may still fuse or reorder. */
#pragma once
#include "render/opencl/device/device.h"
#include "render/opencl/program/source.h"

/* Such as "it mishandles NaN". `flaws` is not 0. Static text. */
const char *first_flaw(unsigned flaws);

/* The program has known_answer.h, in f64 if the device has that. */
MUST_USE enum status flaws_find(const struct context *context, cl_command_queue queue,
                                cl_program program, struct flaws *out, struct error *err);

/* STATUS_UNSUPPORTED: a flaw would change the bytes of this recipe, and err names it. */
MUST_USE enum status flaws_allow(const struct device *device, struct flaws flaws,
                                 const struct recipe *recipe, struct error *err);
