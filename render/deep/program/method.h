/* render/deep/program/method.h: any formula that has a deep form, at any depth. */
#pragma once
#include "render/method.h"

extern const struct method deep_program_method;

/* As deep_trace(). *steps is the most that it writes, and then how many it did. */
MUST_USE enum status deep_program_trace(const struct plan *plan, uint32_t column, uint32_t row,
                                        size_t *steps, double (*z)[2], struct error *err);
