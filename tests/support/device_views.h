/* tests/support/device_views.h: small views that between them reach every OpenCL kernel. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "render/view.h"

/* False past the last. */
bool device_view(size_t index, struct view *view);
