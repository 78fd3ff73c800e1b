/* kernels/opencl/direct.h: what the host must know about direct.cl. */
#pragma once

/* Independent orbits hide the step's latency. Four fit in registers, in f64 too. */
#define DIRECT_SAMPLES_PER_ITEM 4

/* A sample's z, and the earlier z that reveals a cycle. */
#define DIRECT_STATE_BYTES(real_bits) (4 * (real_bits) / 8)
