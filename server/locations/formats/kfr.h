/* server/locations/formats/kfr.h: the parts of Kalles Fraktaler's format. */
#pragma once
#include "server/locations/reading.h"
#include "server/locations/saving.h"

#define KFR_LINE_END "\r\n"

/* Whether its FractalType or HybridFormula is of a kind that we draw. */
bool kfr_can_draw(struct reading *reading);
void kfr_read_formula(struct reading *reading);
MUST_USE enum status kfr_write_formula(FILE *file, const struct saved_view *saved,
                                       struct error *err);

/* Colors alone, and then how counts run through them. */
void kfr_read_palette(struct reading *reading);
void kfr_read_coloring(struct reading *reading);
void kfr_write_colors(FILE *file, const struct plan *plan);
