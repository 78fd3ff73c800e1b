/* render/image/gamma.h: the tables between sRGB and linear light. */
#pragma once
#include <stdbool.h>

#include "kernels/shading.h"

/* Made at the first call, from any thread. Every code survives the round trip. */
const struct gamma *gamma_tables(void);

/* The light of an sRGB colour whose parts run from 0 to 255. Unless `fine`, they are whole. */
light gamma_light(const double rgba[4], bool fine);
