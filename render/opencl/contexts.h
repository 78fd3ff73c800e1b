/* render/opencl/contexts.h: opening and replacing a device's context. A driver that resets a
 * device takes its context too, and no error code says so for certain. So after any failure a new
 * one is opened, in the background, and the old one lasts until its last user leaves. */
#pragma once
#include "render/opencl/device/device.h"

/* Opens the device's first context, and waits for it. */
MUST_USE enum status contexts_create(const struct device *device, struct contexts **out,
                                     struct error *err);

/* Every context must have been released. Destroying NULL does nothing. */
void contexts_destroy(struct contexts *contexts);

/* Any thread; never waits. The caller holds *out until context_release().
 * STATUS_WAIT: a new one is being opened. */
MUST_USE enum status context_take(struct contexts *contexts, struct context **out,
                                  struct error *err);

/* `outcome` is that of the work done in it. Releasing NULL does nothing. */
void context_release(struct context *context, enum status outcome);
