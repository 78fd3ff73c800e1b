/* render/output.h: what an engine can deliver. */
#pragma once
#include "render/plan.h"

enum output {
    OUTPUT_PIXELS,  /* R, G, B and A, each of the view's `bits`, in the host's byte order */
    OUTPUT_COUNTS,  /* a uint32_t for each sample, which stays at its greatest value */
    OUTPUT_RECORDS, /* the plan's record for each sample */
    OUTPUT_LIGHT,   /* the sum of a pixel's samples, in linear light */
};

struct output_layout {
    uint32_t side;     /* elements along a pixel's side */
    size_t bytes;      /* of an element */
    unsigned channels; /* the set that the method must give */
    bool shaded;       /* and then resolved by `resolve` */
    enum resolve resolve;
};

struct output_layout output_layout(const struct plan *plan, enum output output);

/* The planes of a set of channels, one after the other behind the counts at `words`. */
struct planes planes_at(uint32_t *words, unsigned channels, uint32_t stride, size_t height);

/* The same planes from sample (i, j) on. */
struct planes planes_from(const struct planes *planes, size_t i, size_t j);

/* Copies the planes that both have. */
void planes_copy(const struct planes *to, const struct planes *from, size_t width, size_t height);
