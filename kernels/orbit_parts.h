/* kernels/orbit_parts.h: the reals that a program's orbit may carry from one step to the next. */
#ifndef __OPENCL_VERSION__
#pragma once
#endif

/* X(NAME, member of struct orbit_state). kernels/program_orbit.h says what each means. */
#define EACH_ORBIT_PART(X) \
    X(Z_RE, z.x)           \
    X(Z_IM, z.y)           \
    X(BY_RE_X, by_re.x)    \
    X(BY_RE_Y, by_re.y)    \
    X(BY_IM_X, by_im.x)    \
    X(BY_IM_Y, by_im.y)    \
    X(LOW, low)            \
    X(HIGH, high)          \
    X(STOPS, stops)

#define AS_PART(name, member) PART_##name,
enum part { EACH_ORBIT_PART(AS_PART) PART_COUNT };

/* Sets of parts, which are carried whole. */
enum {
    CARRIES_Z = 3 << PART_Z_RE,
    CARRIES_BY_RE = 3 << PART_BY_RE_X,
    CARRIES_BY_IM = 3 << PART_BY_IM_X, /* never without the one above */
    CARRIES_SIDES = 3 << PART_LOW,
    CARRIES_STOPS = 1 << PART_STOPS,
};
