/* render/deep/params.h: the thresholds at which a view's samples change their arithmetic. */
#pragma once
#include "render/deep/bla.h"

/* Adds a reference, with its complete approximation, to params that began zeroed. The critical one
 * comes last, and completes them. */
void params_add_reference(struct deep_params *params, const struct reference *reference,
                          const struct bla *bla);
