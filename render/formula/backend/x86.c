/* Intel's Software Developer's Manual, volume 2, chapter 2 has the VEX and EVEX prefixes. */
#include "render/formula/backend/x86.h"

static void put(struct x86_code *code, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++, code->size++)
        if (code->size < code->capacity)
            code->bytes[code->size] = bytes[i];
}

#define PUT(code, ...) put(code, (const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static void put_32(struct x86_code *code, int32_t value)
{
    for (int shift = 0; shift < 32; shift += 8)
        PUT(code, (uint8_t)((uint32_t)value >> shift));
}

/* The prefixes hold the high bits of register numbers inverted. */
static unsigned inverted(unsigned number, unsigned bit, unsigned to)
{
    return (~number >> bit & 1) << to;
}

void x86_vector(struct x86_code *code, unsigned opcode, unsigned first, unsigned second,
                struct x86_place last)
{
    bool fused = opcode >= X86_PRODUCT_PLUS, wide = code->real_bits == 64;
    unsigned map = fused ? 2 : 1;
    unsigned high =
        inverted(first, 3, 7) | inverted(last.number, 4, 6) | inverted(last.number, 3, 5) | map;
    unsigned middle = (unsigned)wide << 7 | (~second & 15) << 3 | 4 | (fused || wide);
    if (code->vector_bytes == 64)
        PUT(code, 0x62, high | inverted(first, 4, 4), middle, 0x40 | inverted(second, 4, 3));
    else
        PUT(code, 0xc4, high, middle);
    PUT(code, opcode, (last.in_memory ? 0x80 : 0xc0) | (first & 7) << 3 | (last.number & 7));
    if (last.in_memory)
        put_32(code, last.offset);
}

size_t x86_begin_loop(struct x86_code *code, int32_t times)
{
    PUT(code, 0xf3, 0x0f, 0x1e, 0xfa); /* endbr64 */
    PUT(code, 0xb8);                   /* mov eax */
    put_32(code, times);
    return code->size;
}

void x86_end_loop(struct x86_code *code, size_t top, int32_t stride)
{
    static const enum x86_pointer moved[] = {X86_RDI, X86_RSI, X86_RDX};
    for (size_t i = 0; i < sizeof moved / sizeof *moved; i++) {
        PUT(code, 0x48, 0x81, 0xc0 | moved[i]); /* add */
        put_32(code, stride);
    }
    PUT(code, 0xff, 0xc8, 0x0f, 0x85); /* dec eax; jnz */
    put_32(code, (int32_t)top - (int32_t)(code->size + 4));
    PUT(code, 0xc5, 0xf8, 0x77, 0xc3); /* vzeroupper; ret */
}
