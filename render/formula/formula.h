/* render/formula/formula.h: users' formulas and colour programs, as a method and a shader.
 * docs/formulas.md describes the language.
 *
 * Both functions are quick. They fail with STATUS_INVALID or STATUS_TOO_LARGE, and err then has the
 * line and column. */
#pragma once
#include "render/method.h"

/* If the program equals a built-in formula, *kind is that and *method_data is NULL. *degree is how
 * fast z grows, for smooth colour, or 2 if that is not a power above 1. */
MUST_USE enum status formula_compile(const char *text, enum formula *kind, double *degree,
                                     void **method_data, struct error *err);

/* *needs_last_z: the program reads z of unescaped samples, which shortcuts would leave unknown. */
MUST_USE enum status colour_compile(const char *text, bool *needs_last_z, void **shader_data,
                                    struct error *err);

/* Their destroy() frees the data. */
extern const struct method program_method;
extern const struct shader program_shader;
