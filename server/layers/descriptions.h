/* server/layers/descriptions.h: layers in the XML that other programs open. The caller frees the
 * text, which is NULL if memory ran out. */
#pragma once
#include "server/layers/layers.h"

/* Level n of a Deep Zoom image has 2^n pixels a side, so this one is tile 0/0/0. */
enum { DZI_ROOT_LEVEL = 8 };

/* A Deep Zoom image. */
char *dzi_text(const struct layer *layer);

/* WMTS 1.0.0 capabilities, with links that begin with `base`. */
char *wmts_text(const struct layers *layers, const char *base);
