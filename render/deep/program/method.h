/* render/deep/program/method.h: any formula that has a deep form, at any depth. */
#pragma once
#include "render/deep/view.h"
#include "render/method.h"

enum { DEEP_PROGRAM_MOST_BITS = 1 << 21 };

extern const struct method deep_program_method;

/* The most bits that the view's references may need, by its separation. */
long deep_program_bits(const struct deep_view *view);

/* As deep_trace(). *steps is the most that it writes, and then how many it did. */
MUST_USE enum status deep_program_trace(const struct plan *plan, uint32_t column, uint32_t row,
                                        size_t *steps, double (*z)[2], struct error *err);
