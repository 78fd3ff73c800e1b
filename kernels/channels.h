/* kernels/channels.h: what a method can tell of a sample besides its count. Each channel is a plane
 * of f32, and a method computes one only when it is asked for. */
#ifndef __OPENCL_VERSION__
#pragma once
#endif

/* A plane of counts holds 32 bits of each. A count above MOST_SHORT_COUNT is long: its plane keeps
 * between two and three laps of it, and the channel LAPS says how many more there are. */
enum { MOST_SHORT_COUNT = 2000000000, LAP_BITS = 29, LAP = 1 << LAP_BITS };

#define LAPS_OF(count) ((count) > MOST_SHORT_COUNT ? ((count) >> LAP_BITS) - 2 : 0)

/* X(NAME, member of struct result). LAPS is first, so that its plane follows the counts. */
#define EACH_CHANNEL(X)       \
    X(LAPS, laps)             \
    X(Z_RE, z.x)              \
    X(Z_IM, z.y)              \
    X(FRACTION, fraction)     \
    X(GRADIENT_X, gradient.x) \
    X(GRADIENT_Y, gradient.y)

#define AS_CHANNEL(name, member) CHANNEL_##name,
enum channel { EACH_CHANNEL(AS_CHANNEL) CHANNEL_COUNT };

/* Sets of channels, which are asked for whole. kernels/result.h says what each means. */
enum {
    CHANNELS_LAPS = 1 << CHANNEL_LAPS,
    CHANNELS_Z = 1 << CHANNEL_Z_RE | 1 << CHANNEL_Z_IM,
    CHANNELS_FRACTION = 1 << CHANNEL_FRACTION,
    CHANNELS_GRADIENT = 1 << CHANNEL_GRADIENT_X | 1 << CHANNEL_GRADIENT_Y,
    CHANNELS_ALL = (1 << CHANNEL_COUNT) - 1,
};
