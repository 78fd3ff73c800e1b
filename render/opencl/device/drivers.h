/* render/opencl/device/drivers.h: loading the host's drivers, and saying why they offer nothing. */
#pragma once
#include "render/opencl/device/calls.h"

/* Returns how many, at most `room`. If there is none, why->detail says why. */
size_t platforms_find(cl_platform_id *platforms, size_t room, struct error *why);

/* What a platform of this name needs before it offers a device. Static text. */
const char *platform_needs(const char *name);
