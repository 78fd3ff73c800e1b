/* kernels/opencl/known_answer.h: sums that the host and a device both do. A device that gets other
 * bits cannot give the same bytes as the CPU. */
#ifndef __OPENCL_VERSION__
#pragma once
#include <tgmath.h>
#define GLOBAL
#define INLINE static inline
#endif

enum answer {
    ANSWER_FUSED,   /* fma rounds once */
    ANSWER_UNFUSED, /* a product and a sum round twice, in the order written */
    ANSWER_ORBIT,   /* a chaotic orbit, which magnifies any error */
    ANSWER_NAN,     /* a NaN fails a comparison */
    ANSWER_DENORMAL,
    ANSWER_QUOTIENT,
    ANSWER_ROOT,
    ANSWER_COUNT
};

/* A question is a, b and c, each from 1 to 2, and the least normal number. */
enum { QUESTIONS = 64, QUESTION_SIZE = 4 };

#define DEFINE_ANSWERS(name, T)                                                  \
    INLINE void name(GLOBAL const T *question, GLOBAL T *answers)                \
    {                                                                            \
        T a = question[0], b = question[1], c = question[2], tiny = question[3]; \
        answers[ANSWER_FUSED] = fma(a, b, -c);                                   \
        answers[ANSWER_UNFUSED] = (a * b - c + 4096) - 4096 + (a * c - b);       \
        T x = 0, y = 0;                                                          \
        for (int step = 0; step < 200; step++) {                                 \
            x = fma(x, x, (T)-1.875F - a * (T)0.0625F);                          \
            y += x;                                                              \
        }                                                                        \
        answers[ANSWER_ORBIT] = y;                                               \
        T huge = 16 / tiny;                                                      \
        answers[ANSWER_NAN] = huge * a - huge * b <= c ? a : b;                  \
        answers[ANSWER_DENORMAL] = tiny * (a - 1) + fma(tiny, b - 1, -tiny);     \
        answers[ANSWER_QUOTIENT] = a / b;                                        \
        answers[ANSWER_ROOT] = sqrt(c);                                          \
    }

DEFINE_ANSWERS(answer_f32, float)

#if !defined(__OPENCL_VERSION__) || REAL_BITS == 64
DEFINE_ANSWERS(answer_f64, double)
#endif

/* One buffer, of which a device without f64 leaves the first half alone. */
struct exam {
#if !defined(__OPENCL_VERSION__) || REAL_BITS == 64
    double questions_f64[QUESTIONS][QUESTION_SIZE], answers_f64[QUESTIONS][ANSWER_COUNT];
#else
    ulong unused[QUESTIONS][QUESTION_SIZE + ANSWER_COUNT];
#endif
    float questions_f32[QUESTIONS][QUESTION_SIZE], answers_f32[QUESTIONS][ANSWER_COUNT];
};

#ifdef __OPENCL_VERSION__
__kernel void known_answer(__global struct exam *exam)
{
    uint i = get_global_id(0);
    answer_f32(exam->questions_f32[i], exam->answers_f32[i]);
#if REAL_BITS == 64
    answer_f64(exam->questions_f64[i], exam->answers_f64[i]);
#endif
}
#endif
