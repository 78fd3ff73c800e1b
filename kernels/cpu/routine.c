/* kernels/cpu/routine.c: the interpreter. */
#include "kernels/cpu/slots.h"

#define PART(k) at->in[k][i]
#define GET_REAL(k) PART(k)
#define GET_COMPLEX(k) point_of(PART(PARTS_COMPLEX *(k)), PART(PARTS_COMPLEX *(k) + 1))
#define GET_LOOKUP(k) GET_LOOKUP_##k
#define GET_LOOKUP_0 table_in(at->in[0])
#define GET_LOOKUP_1 PART(1)
#define GET_LOOKUP_2 PART(2)
#define OPERANDS_1(get) get(0)
#define OPERANDS_2(get) get(0), get(1)
#define OPERANDS_3(get) get(0), get(1), get(2)

INLINE void put_REAL(real *const *out, size_t i, real value)
{
    out[0][i] = value;
}

INLINE void put_COMPLEX(real *const *out, size_t i, struct point value)
{
    out[0][i] = value.x;
    out[1][i] = value.y;
}

enum { UNROLLED_COST = 10 }; /* up to here, a loop's own work would be much of the whole */

#define AS_LOOP(name, function, result, operand, operands, cost)                \
    INLINE void apply_##function(const struct call *at, size_t i)               \
    {                                                                           \
        put_##result(at->out, i, function(OPERANDS_##operands(GET_##operand))); \
    }                                                                           \
    static void run_##function(const struct call *restrict at, size_t vectors)  \
    {                                                                           \
        if (cost <= UNROLLED_COST && vectors == CHUNK_VECTORS) {                \
            _Pragma("GCC unroll 16") for (size_t i = 0; i < CHUNK_VECTORS; i++) \
                apply_##function(at, i);                                        \
        } else {                                                                \
            for (size_t i = 0; i < vectors; i++)                                \
                apply_##function(at, i);                                        \
        }                                                                       \
    }
PROGRAM_OPERATIONS(AS_LOOP)

#define AS_ENTRY(name, function, ...) run_##function,
void (*const operation_loops[OP_COUNT])(const struct call *,
                                        size_t) = {PROGRAM_OPERATIONS(AS_ENTRY)};

void run_instructions(const struct instruction *first, const struct instruction *end,
                      struct slot *slots, size_t vectors)
{
    for (; first != end; first++) {
        struct call call;
        for (size_t k = 0; k < MAX_OPERAND_PARTS; k++)
            call.in[k] = slots[first->in[k]].vectors;
        for (size_t k = 0; k < PARTS_COMPLEX; k++)
            call.out[k] = slots[first->out[k]].vectors;
        operation_loops[first->operation](&call, vectors);
    }
}

static void start(const void *frame, uint32_t column, uint32_t row, double z[2], double c[2])
{
    struct point point = sample_point(frame, r_splat((scalar)column), r_splat((scalar)row));
    z[0] = start_z(frame, point).x[0];
    z[1] = start_z(frame, point).y[0];
    c[0] = start_c(frame, point).x[0];
    c[1] = start_c(frame, point).y[0];
}

static void evaluate(const struct routine *routine, const double inputs[INPUT_COUNT],
                     double *results)
{
    struct slot slots[ROUTINE_MAX_SLOTS];
    for (int i = 0; i < INPUT_COUNT; i++)
        fill_slot(&slots[i], (scalar)inputs[i], 1);
    static const uint32_t black[PALETTE_SIZE];
    put_table(slots[INPUT_PALETTE].vectors, black);
    fill_constants(routine, slots, 1);
    run_instructions(routine->instructions, routine->instructions + routine->instruction_count,
                     slots, 1);
    for (uint32_t i = 0; i < routine->result_count; i++)
        results[i] = slots[routine->results[i]].vectors[0][0];
}

const struct routine_kernel VARIANT(routine_kernel) = {start, evaluate};
