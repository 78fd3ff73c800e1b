/* tests/bench/baselines/by_hand.h: formulas written out as scalar C loops. */
#pragma once
#include "kernels/cpu/variant.h"
#include "kernels/frame.h"

/* Each fills the counts of a whole picture, which is neither turned nor a Julia set. */
typedef void hand_loop(const struct frame_f64 *frame, uint32_t *counts);

struct by_hand {
    hand_loop *cubic;    /* z^3 + c */
    hand_loop *quartic;  /* let w = z*z; w*w + c*0.5i */
    hand_loop *celtic;   /* let w = z*z; complex(abs(re(w)), im(w)) + c */
    hand_loop *rational; /* (z^3 + c)/(1 + 0.1z) */
    hand_loop *cosine;   /* cos(z) + c */
};
DECLARE_VARIANTS(struct by_hand, by_hand, f32);
DECLARE_VARIANTS(struct by_hand, by_hand, f64);
