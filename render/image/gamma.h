/* render/image/gamma.h: the tables between sRGB and linear light. */
#pragma once
#include "kernels/frame.h"

/* Made at the first call, from any thread. Every code survives the round trip. */
const struct gamma *gamma_tables(void);
