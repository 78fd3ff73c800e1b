/* render/formula/backend/x86.h: encodes the few AVX2 and AVX-512 instructions that a step needs. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each is its opcode. A fused one takes a form as well. */
enum x86_operation {
    X86_LOAD = 0x28,
    X86_STORE = 0x29,
    X86_AND = 0x54,
    X86_XOR = 0x57,
    X86_ADD = 0x58,
    X86_MULTIPLY = 0x59,
    X86_SUBTRACT = 0x5c,
    X86_DIVIDE = 0x5e,
    X86_LARGER = 0x5f,        /* a if a > b, or else b */
    X86_PRODUCT_PLUS = 0x98,  /* a b + c */
    X86_PRODUCT_MINUS = 0x9a, /* a b - c */
    X86_LESS_PRODUCT = 0x9c,  /* c - a b */
};

/* Whether the result replaces a, with c as the last operand, or c, with b as the last. */
enum { X86_FORM_213 = 0x10, X86_FORM_231 = 0x20 };

/* The registers of a function's first five arguments, which are its pointers. */
enum x86_pointer { X86_RDI = 7, X86_RSI = 6, X86_RDX = 2, X86_RCX = 1, X86_R8 = 8 };

/* A vector register, or a vector in memory. */
struct x86_place {
    bool in_memory;
    unsigned number; /* of the register, or the enum x86_pointer */
    int32_t offset;
};

struct x86_code {
    unsigned vector_bytes, real_bits;
    size_t size; /* which may pass the capacity: the rest was then left out */
    size_t capacity;
    uint8_t *bytes;
};

static inline unsigned x86_registers(const struct x86_code *code)
{
    return code->vector_bytes == 64 ? 32 : 16;
}

/* A load or store has 0 for `second`. */
void x86_vector(struct x86_code *code, unsigned opcode, unsigned first, unsigned second,
                struct x86_place last);

/* A function that runs what comes between these two so many times, and each time moves its first
 * three pointers on by `stride`. The second takes what the first returns. */
size_t x86_begin_loop(struct x86_code *code, int32_t times);
void x86_end_loop(struct x86_code *code, size_t top, int32_t stride);
