/* tests/support/random_view.h: seeded shallow views, rich in awkward sizes and limits. */
#pragma once
#include "render/util.h"
#include "tests/support/harness.h"

#define PICK(seed, array) (array)[random_below(seed, COUNT_OF(array))]

extern const char *const builtin_formulas[3];

/* What a random view's strings point into. */
struct view_texts {
    char re[32], im[32], span[32], julia_re[32], julia_im[32];
};

/* Writes value to text, and returns text. */
const char *number(char text[32], double value);

struct rect random_crop(uint64_t *seed, uint32_t width, uint32_t height);
struct view random_view(uint64_t *seed, struct view_texts *texts);

struct view julia_of(struct view view, const char *re, const char *im);
