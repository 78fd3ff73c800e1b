/* server/locations/formats/f3.h: the parts of Fraktaler 3's format. */
#pragma once
#include "server/locations/reading.h"
#include "server/locations/saving.h"

void f3_read_formula(struct reading *reading);
void f3_write_formula(FILE *file, const struct saved_view *saved);
