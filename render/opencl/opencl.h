/* render/opencl/opencl.h: OpenCL devices as engines. OpenCL's own types stay in this folder. */
#pragma once
#include "render/engine.h"

/* Makes an engine of each usable device, the best first, with ids from "opencl:0". Returns how
 * many, at most `room`. If there is none, why->detail says why. cache_dir keeps built programs, and
 * may be NULL. The caller destroys the engines. */
size_t opencl_open(const char *cache_dir, struct engine **engines, size_t room, struct error *why);

/* For a process that is about to end: no device begins another build. False while one is under way,
 * which may take minutes and cannot be stopped. Destroying its engine would wait for it, and exit()
 * would destroy the driver's compiler under it. */
bool opencl_stop_building(void);
