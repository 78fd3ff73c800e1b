/* render/deep/program/reference.h: a program's references, a row at a time. The first is that of
 * the view's centre. Then each anchor that it comes near has one, and so on. */
#pragma once
#include "render/deep/program/anchors.h"
#include "render/deep/program/segments.h"
#include "render/deep/settling.h"
#include "render/deep/view.h"

/* The one under way. */
struct program_reference {
    unsigned phase;
    uint32_t steps;
    struct ext reach; /* of the samples that start with it */
    bool from_anchor;
    struct settling settling;
    /* Its nearest approach to an anchor since its steps last doubled, and in the stretch before. */
    struct nearest nearest, earlier;
};

struct references {
    bool complete;
    struct anchors anchors;
    uint32_t first_rows[MAX_ANCHORS]; /* of each anchor's reference; 0 if it has none */
    double direct_above, held_within2;

    /* The rest is its own. */
    const struct deep_view *view;
    struct array *rows, *numbers;
    struct joiner joiner;
    struct stepper stepper;
    struct precise c, z; /* z is that of the row being made */
    struct orbit_point next;
    struct program_reference now;
    unsigned finished;
    double most_direct_above, error;
};

/* The view and the three tables, which are empty, are borrowed until references_clear(). The
 * references come zeroed, and after any failure they can only be cleared. */
MUST_USE enum status references_init(struct references *references, const struct deep_view *view,
                                     struct array *rows, struct array *numbers,
                                     struct array *segments, struct ext least_radius,
                                     struct error *err);
void references_clear(struct references *references);

/* Adds to *cost about how many products of limbs it took. STATUS_INVALID: as anchors_check(). */
MUST_USE enum status references_add_row(struct references *references, long *cost,
                                        struct error *err);

/* A guess, from 0 to 1. */
double references_progress(const struct references *references);
