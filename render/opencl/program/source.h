/* render/opencl/program/source.h: the text of an OpenCL program, and the options that build it. */
#pragma once
#include <xxhash.h>

#include "render/method.h"

struct recipe {
    struct device_code code;
    bool shader; /* the engine's shading kernel follows the code */
    enum math math;
    bool exposes_f32;  /* the user, or the user's program, sees its channels as they are */
    bool fma_division; /* the device offers no exact f32 division; programs_get() sets it */
};

struct recipe method_recipe(const struct plan *plan, unsigned channels);
struct recipe shader_recipe(const struct plan *plan);

/* What a device needs before all else: its self-test, and the tally. */
struct recipe base_recipe(bool f64);

/* Equal for recipes with the same source and options, and far quicker to make than those. */
XXH128_hash_t recipe_key(const struct recipe *recipe);

/* The caller frees *out. */
MUST_USE enum status recipe_source(const struct recipe *recipe, char **out, struct error *err);

/* Static text. */
const char *recipe_options(const struct recipe *recipe);
