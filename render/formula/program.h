/* render/formula/program.h: a program compiled for every engine.
 *
 *     text -> tokens -> typed tree -> IR -+-> routine, which the CPU interprets on vectors
 *                                         +-> OpenCL C */
#pragma once
#include "kernels/cpu/routine.h"
#include "render/formula/backend/emit.h"
#include "render/formula/syntax/tree.h"
#include "render/method.h"

/* Of the operations that a program needs; see kernels/program.h. It bounds the time of one step,
 * and of a device's build. */
enum { PROGRAM_MAX_COST = 4096 };

struct typed_name {
    char name[NAME_MAX_LENGTH + 1];
    enum type type;
};

/* What the engines run. */
struct executable {
    enum purpose purpose;
    struct routine routine;
    char *opencl;
    bool divides; /* or takes a square root */
};

/* Read-only once made. */
struct program {
    struct typed_name names[INPUT_COUNT + PROGRAM_MAX_LETS]; /* the inputs, then each `let` */
    size_t input_count, let_count;
    enum type result;
    bool holomorphic;
    bool needs_last_z; /* a colour reads z of unescaped samples, which shortcuts leave unknown */

    struct ir *ir;
    /* Red, green and blue; or the result and then each `let`, two parts each. */
    ref results[PARTS_COMPLEX * (1 + PROGRAM_MAX_LETS)];
    struct executable code; /* of a colour program */
};

/* Both are quick, and the caller owns *out until program_free(). Lowering leaves the code empty.
 * STATUS_INVALID, STATUS_TOO_LARGE: err has the line and column. */
MUST_USE enum status program_lower(const char *text, enum language language, struct program **out,
                                   struct error *err);
MUST_USE enum status program_compile(const char *text, enum purpose purpose, struct program **out,
                                     struct error *err);

/* Freeing NULL does nothing. */
void program_free(struct program *program);

static inline struct number program_result(const struct program *program)
{
    return (struct number){program->results[0], program->results[1]};
}

/* Computes the program's result in another IR, with these values for two of its inputs. */
struct number program_inline(const struct program *program, struct ir *ir, struct number z,
                             struct number previous);

struct translation {
    enum purpose purpose;
    const struct ir *ir;
    const ref *results;
    size_t result_count;
    unsigned parts; /* of an orbit's state, if that is what the results are */
};

/* *code comes zeroed. The caller clears it with executable_clear(), even after a failure. */
MUST_USE enum status executable_translate(const struct translation *translation,
                                          struct executable *code, struct error *err);
MUST_USE enum status program_translate(const struct program *program, enum purpose purpose,
                                       struct executable *code, struct error *err);
void executable_clear(struct executable *code);

/* Sets the source of a device's program, ending in the file `kernel`. */
void executable_device_code(const struct executable *executable, unsigned real_bits,
                            const char *kernel, struct device_code *code);
