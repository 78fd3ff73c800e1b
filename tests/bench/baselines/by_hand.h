/* tests/bench/baselines/by_hand.h: formulas written out as vector loops for the C compiler. */
#pragma once
#include "kernels/cpu/variant.h"
#include "kernels/frame.h"

/* X(name, the same as a program) */
#define HAND_FORMULAS(X)                                            \
    X(cubic, "z^3 + c")                                             \
    X(quartic, "let w = z*z; w*w + c*0.5i")                         \
    X(fifth, "z^5 + c")                                             \
    X(celtic, "let w = z*z; complex(abs(re(w)), im(w)) + c")        \
    X(cubic_ship, "complex(abs(re(z)), abs(im(z)))^3 + c")          \
    X(three_terms, "z^4 - 0.5z^2 + 0.3z + c")                       \
    X(hybrid, "if n - 2*floor(n/2) == 0 then z^3 + c else z^2 + c") \
    X(rational, "(z^3 + c)/(1 + 0.1z)")

/* Fills the counts of a whole picture, which is no Julia set, and whose width is a multiple of 64.
 * The frame is of the variant's precision. */
typedef void hand_loop(const void *frame, uint32_t *counts);

#define AS_HAND_LOOP(name, program) hand_loop *name;
struct by_hand {
    HAND_FORMULAS(AS_HAND_LOOP)
};
DECLARE_VARIANTS(struct by_hand, by_hand, f32);
DECLARE_VARIANTS(struct by_hand, by_hand, f64);
