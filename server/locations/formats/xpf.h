/* server/locations/formats/xpf.h: the parts of XaoS's format. */
#pragma once
#include "server/locations/reading.h"

/* With its plane, its Julia point and its escape radius. */
void xpf_read_formula(struct reading *reading);

/* The expression in a usrform or usrformInit, as a program. `previous` is what its p becomes. NULL
 * if the expression is empty, or is refused. */
const char *xpf_translate(struct reading *reading, const struct setting *setting,
                          const char *previous);
