/* render/deep/program/separation.h: how near each other a program's steps may bring neighbouring
 * samples. That decides the precision, the references' bits and the range of a difference. */
#pragma once
#include "render/deep/view.h"

/* c is weak where it moves neighbouring samples apart by less than 2^this of their spacing. */
enum { WEAK_C_LOG2 = -4 };

/* A z that is in no way special, at which to try a step. */
#define USUAL_Z_RE 0.89
#define USUAL_Z_IM 0.67

/* Reads the view's form, orbit, spacing and reach. */
MUST_USE enum status separation_measure(const struct deep_view *view, struct separation *out,
                                        struct error *err);
