/* render/formula/program.h: a program compiled for every engine.
 *
 *     text -> tokens -> typed tree -> IR -+-> routine, which the CPU interprets on vectors
 *                                         +-> OpenCL C */
#pragma once
#include "kernels/cpu/routine.h"
#include "render/formula/tree.h"
#include "render/method.h"

/* Of the operations that a program needs; see kernels/program.h. It bounds the time of one step,
 * and of a device's build. */
enum { PROGRAM_MAX_COST = 4096 };

enum purpose {
    PURPOSE_FORMULA,
    PURPOSE_COLOUR,
    PURPOSE_TRACE, /* a formula whose results are the next z, then each `let`, two parts each */
};

struct typed_name {
    char name[NAME_MAX_LENGTH + 1];
    enum type type;
};

/* Read-only once made. */
struct program {
    enum formula builtin; /* which it equals, and then computes to the bit; or FORMULA_PROGRAM */
    double degree;
    bool needs_last_z;

    struct typed_name names[INPUT_COUNT + PROGRAM_MAX_LETS]; /* the inputs, then each `let` */
    size_t input_count, let_count;
    enum type result;

    struct routine routine;
    char *opencl;
    bool divides; /* or takes a square root */
};

/* The caller owns *out until program_free(). */
MUST_USE enum status program_compile(const char *text, enum purpose purpose, struct program **out,
                                     struct error *err);

/* Freeing NULL does nothing. */
void program_free(struct program *program);

/* Sets the source of a device's program, ending in the file `kernel`. */
void program_device_code(const struct program *program, unsigned real_bits, const char *kernel,
                         struct device_code *code);
