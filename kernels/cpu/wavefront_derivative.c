#define DERIVATIVE 1
#include "kernels/cpu/wavefront_slices.h"

const struct wavefront_kernel VARIANT(derivative_wavefront_kernel) = {begin, advance};
