#define DERIVATIVE 0
#include "kernels/cpu/wavefront_slices.h"

const struct wavefront_kernel VARIANT(wavefront_kernel) = {begin, advance};
