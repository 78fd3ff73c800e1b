/* server/selftest/speed.h: how near an engine comes to its step ceiling. */
#pragma once
#include <stdio.h>

#include "render/manager/manager.h"

/* Times a raw 4K frame and a burst of 256 tiles, from submission to the last pixel in host memory,
 * and prints each one's share of the ceiling. A slow engine gets less of each, so that it all takes
 * a few seconds. The manager should be idle.
 * STATUS_UNSUPPORTED: the engine refuses this precision. */
MUST_USE enum status selftest_speed(struct manager *manager, struct engine *engine,
                                    enum precision precision, FILE *out, struct error *err);
