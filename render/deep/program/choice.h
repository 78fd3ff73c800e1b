/* render/deep/program/choice.h: whether a program's view is drawn by deep zoom. */
#pragma once
#include "render/plan.h"

/* For a plan whose formula is not quadratic, and whose precision is what its view asks for or, if
 * `automatic`, what its spacing needs. Settles that precision, and gives a deep plan its form.
 * STATUS_INVALID: the view asks for deep zoom, and the formula has none. */
MUST_USE enum status deep_program_choose(struct plan *plan, bool automatic, struct error *err);
