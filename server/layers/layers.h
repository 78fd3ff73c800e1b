/* server/layers/layers.h: the maps that an operator names in the file of --layers. */
#pragma once
#include "server/request/tile.h"

/* Its text lies in the document. */
struct layer {
    const char *name; /* it needs no escape in a URL */
    const char *title;
    json_t *fields; /* of a request, less `format` */
    const struct encoder *encoder;
    struct zoom_range zooms;
};

struct layers {
    json_t *document;
    size_t count;
    struct layer of[];
};

/* Reads the file, if there is one, and plans a tile of each layer. A mistake's message begins with
 * its file and line. The caller owns *out. */
MUST_USE enum status layers_load(const struct options *options, const struct manager *manager,
                                 struct layers **out, struct error *err);

/* Destroying NULL does nothing. */
void layers_destroy(struct layers *layers);

/* NULL if there is none. */
const struct layer *layers_find(const struct layers *layers, const char *name);

/* Sets a request that request_init() has just made, which then borrows nothing. The format counts
 * as not given, so that a tile's ending may choose another. */
MUST_USE enum status layer_request(const struct layer *layer, struct request *request,
                                   struct error *err);

/* Its zooms, as far as a description may go. */
struct zoom_range layer_described_zooms(const struct layer *layer);

/* Its format if that is an image's, or else PNG. */
const struct encoder *layer_image_encoder(const struct layer *layer);
