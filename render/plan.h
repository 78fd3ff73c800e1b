/* render/plan.h: every decision that can change a picture's bytes. A plan comes from the uncropped
 * view alone: never from the engine, the thread count or a cache. */
#pragma once
#include <stdatomic.h>

#include <xxhash.h>

#include "kernels/cpu/records.h"
#include "kernels/frame.h"
#include "render/decimal.h"
#include "render/error.h"
#include "render/formula/formula.h"
#include "render/geometry.h"
#include "render/view.h"

struct deep_form;
struct method;
struct shader;

/* Read-only once made, so threads share it without locks. */
struct plan {
    /* The view with nothing left to decide: re, im, one of the spans, crop, iterations, formula,
     * palette and precision are all set. A tile has become the square that it covers. */
    struct view view;
    struct view asked; /* as it came, with its defaults */
    bool adaptive; /* samples=auto: pixels choose their samples, and view.samples is the grid's */
    bool provisional; /* it can be rendered, but render/probe.h may give a better one */
    bool precision_exhausted, iterations_exhausted;

    struct geometry geometry;
    struct frame_f32 f32;
    struct frame_f64 f64;

    struct step_formula *formula;
    struct deep_form *form;      /* that formula's, if the deep method for programs needs it */
    unsigned real_bits;          /* the number type */
    const struct method *method; /* how samples are iterated */
    void *method_data;
    const struct shader *shader; /* how they are coloured */
    void *shader_data;
    unsigned channels; /* the set that the shader reads */
    struct shading shading;
    struct record_layout records;

    char *text; /* what the strings of both views point into */

    /* These come last, since iterating needs neither. */
    struct palette palette;
    atomic_uint references;
};

/* Quick enough for an HTTP thread: long work waits for the method's prepare(). Copies what it needs
 * from view. The caller owns one reference to *out.
 * STATUS_INVALID, STATUS_TOO_LARGE: err names the field and what to change.
 * STATUS_NOT_FOUND: the tile is outside the square. */
MUST_USE enum status plan_create(const struct view *view, struct plan **out, struct error *err);

/* Any thread. The last release frees; releasing NULL does nothing. */
struct plan *plan_retain(struct plan *plan);
void plan_release(struct plan *plan);

/* Whether it has an outline or a relief. */
static inline bool plan_is_lit(const struct plan *plan)
{
    return plan->shading.outline != 0 || plan->shading.relief != 0;
}

static inline bool plan_is_opaque(const struct plan *plan)
{
    return plan->palette.colours[PALETTE_INTERIOR] >> 24 == 255;
}

/* Equal for plans whose crops have the same samples with the same results, whatever their colours
 * and whichever channels those read. */
XXH128_hash_t plan_samples_key(const struct plan *plan);
