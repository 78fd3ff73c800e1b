/* render/method.h: the ways to iterate samples and to colour them, each for both kinds of engine.
 * A plan picks one method and one shader, and engines know no more of either than this. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "kernels/cpu/shade.h"
#include "kernels/isa.h"
#include "render/plan.h"

enum { DEVICE_MAX_FILES = 16, DEVICE_MAX_TABLES = 6 };

/* An OpenCL program, and the data that its kernel reads. All of it lives as long as the plan.
 *
 * The source is `#define REAL_BITS`, then `defines`, then the headers that lead up to
 * kernels/opencl/contract.h, then `files`, with `generated` before the last of them. Programs are
 * cached by their source, so it holds nothing of the view. kernels/opencl/contract.h gives the
 * kernels' arguments. */
struct device_code {
    unsigned real_bits;
    char defines[256];
    const char *files[DEVICE_MAX_FILES]; /* such as "kernels/opencl/direct.cl" */
    const char *generated;               /* or NULL */
    bool exact_f32_division;             /* it divides or takes roots in f32 */
    bool survives_flushing; /* it gives the same bytes if f32 denormals are flushed to zero */
    bool flushes;           /* they must be flushed, as they are on the CPU */

    /* The rest is for a method, and complete once it is prepared. */
    const void *frame; /* a frame_t to use in place of the plan's, or NULL */
    unsigned samples_per_item;
    unsigned step_cost; /* at most this many times that of z^2 + c; 0 if that is not known */
    size_t state_bytes; /* kept for each sample between launches */
    struct device_table {
        const void *data;
        size_t size;
        uint64_t key; /* if not 0, a table in this place with this key and size has these bytes */
    } tables[DEVICE_MAX_TABLES]; /* the kernel's last arguments, in order */
};

struct method {
    /* Both NULL where the plan is all that the method needs. create sees a plan complete but for
     * method_data, and is as quick as plan_create. */
    enum status (*create)(const struct plan *plan, void **data, struct error *err);
    void (*destroy)(void *data);

    /* Long work that precedes the first sample, or NULL. Any number of threads may call it. It
     * works for about budget_us and sets *progress, from 0 to 1. STATUS_AGAIN: unfinished.
     * STATUS_WAIT: another thread is at it. */
    enum status (*prepare)(const struct plan *plan, uint32_t budget_us, double *progress,
                           struct error *err);

    /* On the CPU. The engine gives `state` state_bytes() of memory, aligned to 64 bytes and not
     * cleared, and may drop it at any time. The block lives as long as the state. */
    size_t (*state_bytes)(const struct plan *plan, const struct block *block);
    void (*begin)(const struct plan *plan, enum isa isa, const struct block *block, void *state);
    /* Works for at most a millisecond or so, and adds the steps that it took, over all samples, to
     * *steps. True once the block is complete. */
    bool (*advance)(void *state, uint64_t *steps);

    /* On a device, for a set of channels. *code comes zeroed. The source may be asked for before
     * prepare() has ended. */
    void (*device_code)(const struct plan *plan, unsigned channels, struct device_code *code);
};

struct shader {
    void (*destroy)(void *data); /* or NULL */

    /* Colours a complete block. */
    void (*shade)(const struct plan *plan, enum isa isa, const struct shade_call *call);

    /* The last file defines shade_sample(); the engine appends the kernel that calls it. */
    void (*device_code)(const struct plan *plan, struct device_code *code);
};

extern const struct method direct_method, program_method;
extern const struct shader palette_shader, program_shader;

/* The variant of a kernel, and the frame, in a plan's number type. */
#define PICK_FOR_PLAN(name, plan, isa) \
    ((plan)->real_bits == 32 ? PICK_VARIANT(name, f32, isa) : PICK_VARIANT(name, f64, isa))

static inline const void *plan_frame(const struct plan *plan)
{
    return plan->real_bits == 32 ? (const void *)&plan->f32 : &plan->f64;
}
