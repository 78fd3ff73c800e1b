#include "render/formula/backend/native.h"

#include <string.h>
#include <sys/mman.h>

#include "render/formula/backend/primitives.h"
#include "render/util.h"

enum {
    UNROLLED = 4, /* vectors in each turn of the loop */
    NO_REGISTER = -1,
};

/* One mapping, of which only the pages in use are ever touched. */
struct image {
    union {
        struct native_step step;
        struct native_terms terms;
    };
    _Alignas(WIDEST_VECTOR_BYTES) uint8_t literals[LITERAL_COUNT][WIDEST_VECTOR_BYTES];
    uint8_t code[60 << 10];
};

/* Gives registers to the primitives of one vector, in their order. */
struct allocator {
    struct x86_code *code;
    const struct primitives *primitives;
    int32_t offset; /* of the vector in each slot */
    size_t now;
    uint32_t taken; /* a bit for each register */
    bool overflowed;
    int8_t register_of[MAX_PRIMITIVES];
    uint16_t last_use[MAX_PRIMITIVES];
};

/* The first three pointers lead to slots, and the others to what all vectors share. */
static struct x86_place memory_of(const struct allocator *at, const struct primitive *primitive)
{
    struct x86_place place = primitive->memory;
    place.offset += place.number == X86_RCX || place.number == X86_R8 ? 0 : at->offset;
    return place;
}

static unsigned take_register(struct allocator *at)
{
    unsigned number = (unsigned)__builtin_ctzll(~(uint64_t)at->taken);
    at->overflowed |= number >= x86_registers(at->code);
    number %= x86_registers(at->code);
    at->taken |= 1U << number;
    return number;
}

static bool is_loaded(const struct allocator *at, uint16_t value)
{
    return at->register_of[value] != NO_REGISTER;
}

static bool frees_a_register(const struct allocator *at, uint16_t value)
{
    return is_loaded(at, value) && at->last_use[value] == at->now;
}

static struct x86_place place_of(const struct allocator *at, uint16_t value)
{
    return is_loaded(at, value) ? (struct x86_place){.number = (unsigned)at->register_of[value]}
                                : memory_of(at, &at->primitives->list[value]);
}

static unsigned copy_of(struct allocator *at, uint16_t value)
{
    unsigned copy = take_register(at);
    x86_vector(at->code, X86_LOAD, copy, 0, place_of(at, value));
    return copy;
}

/* Only an instruction's last operand may be in memory, so a value is loaded when it is another. */
static unsigned in_register(struct allocator *at, uint16_t value)
{
    if (!is_loaded(at, value))
        at->register_of[value] = (int8_t)copy_of(at, value);
    return (unsigned)at->register_of[value];
}

static unsigned emit_binary(struct allocator *at, enum x86_operation operation, uint16_t a,
                            uint16_t b)
{
    bool swaps = operation != X86_SUBTRACT && operation != X86_DIVIDE && operation != X86_LARGER &&
                 !is_loaded(at, a);
    unsigned second = in_register(at, swaps ? b : a);
    unsigned result = take_register(at);
    x86_vector(at->code, operation, result, second, place_of(at, swaps ? a : b));
    return result;
}

/* The result replaces an operand: one that is needed no longer, or else a copy of c. */
static unsigned emit_fused(struct allocator *at, enum x86_operation operation, const uint16_t *in)
{
    bool swaps = !is_loaded(at, in[0]) || frees_a_register(at, in[1]);
    uint16_t a = in[swaps], b = in[!swaps], c = in[2];
    unsigned factor = in_register(at, a);
    if (frees_a_register(at, a) && !frees_a_register(at, c)) {
        unsigned other = in_register(at, b);
        x86_vector(at->code, operation + X86_FORM_213, factor, other, place_of(at, c));
        return factor;
    }
    unsigned sum = frees_a_register(at, c) ? in_register(at, c) : copy_of(at, c);
    x86_vector(at->code, operation + X86_FORM_231, sum, factor, place_of(at, b));
    return sum;
}

static void emit_primitive(struct allocator *at, const struct primitive *primitive)
{
    const uint16_t *in = primitive->operands;
    int result = NO_REGISTER;
    if (primitive->operand_count == 1)
        x86_vector(at->code, X86_STORE, in_register(at, in[0]), 0, memory_of(at, primitive));
    else if (primitive->operand_count == 2)
        result = (int)emit_binary(at, primitive->operation, in[0], in[1]);
    else if (primitive->operand_count == 3)
        result = (int)emit_fused(at, primitive->operation, in);

    for (unsigned k = 0; k < primitive->operand_count; k++)
        if (frees_a_register(at, in[k]) && at->register_of[in[k]] != result)
            at->taken &= ~(1U << at->register_of[in[k]]);
    at->register_of[at->now] = (int8_t)result;
}

static bool emit_step(const struct primitives *primitives, struct x86_code *code)
{
    struct allocator at = {.code = code, .primitives = primitives};
    for (size_t i = 0; i < primitives->count; i++)
        for (unsigned k = 0; primitives->list[i].is_needed && k < primitives->list[i].operand_count;
             k++)
            at.last_use[primitives->list[i].operands[k]] = (uint16_t)i;

    int32_t stride = UNROLLED * (int32_t)code->vector_bytes;
    size_t top = x86_begin_loop(code, SLOT_BYTES / stride);
    for (; at.offset < stride; at.offset += (int32_t)code->vector_bytes)
        for (at.now = 0; at.now < primitives->count; at.now++)
            if (primitives->list[at.now].is_needed)
                emit_primitive(&at, &primitives->list[at.now]);
    x86_end_loop(code, top, stride);
    return !at.overflowed && code->size <= code->capacity;
}

static bool emit_branches(const struct routine *step, struct x86_code *code,
                          struct native_step *native)
{
    for (unsigned branch = 0; branch < native->conditions.branches; branch++) {
        struct primitives primitives;
        native->branches[branch] = (void *)&code->bytes[code->size];
        if (!primitives_expand(step, branch, &primitives, &native->conditions) ||
            !emit_step(&primitives, code))
            return false;
        for (size_t i = 0; i < primitives.count; i++) {
            const struct primitive *primitive = &primitives.list[i];
            native->reads_n |= primitive->is_needed && primitive->memory.number == X86_RDX;
        }
    }
    return true;
}

static void fill_literals(struct image *image, unsigned real_bits)
{
    static const uint64_t wide[] = {1ULL << 63, ~0ULL >> 1, 0x4008ULL << 48, 0xc008ULL << 48};
    static const uint32_t narrow[] = {1U << 31, ~0U >> 1, 0x4040U << 16, 0xc040U << 16};
    for (size_t i = 0; i < LITERAL_COUNT; i++)
        for (size_t at = 0; at < sizeof image->literals[i]; at += real_bits / 8)
            memcpy(&image->literals[i][at], real_bits == 64 ? (const void *)&wide[i] : &narrow[i],
                   real_bits / 8);
}

/* NULL if the instruction set or the system does not allow it. */
static struct image *image_create(enum isa isa, unsigned real_bits, struct x86_code *code)
{
    if (isa != ISA_AVX2 && isa != ISA_AVX512)
        return NULL;
    struct image *image =
        mmap(NULL, sizeof *image, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (image == MAP_FAILED)
        return NULL;
    fill_literals(image, real_bits);
    *code = (struct x86_code){.vector_bytes = isa == ISA_AVX512 ? 64 : 32,
                              .real_bits = real_bits,
                              .capacity = sizeof image->code,
                              .bytes = image->code};
    return image;
}

/* Makes it executable, or else frees it and returns NULL. */
static void *image_finish(struct image *image, bool complete)
{
    if (complete && mprotect(image, sizeof *image, PROT_READ | PROT_EXEC) == 0)
        return image;
    native_free(image);
    return NULL;
}

struct native_step *native_compile(const struct routine *step, enum isa isa, unsigned real_bits)
{
    struct x86_code code;
    struct image *image = image_create(isa, real_bits, &code);
    if (!image)
        return NULL;
    image->step = (struct native_step){.literals = image->literals, .conditions.branches = 1};
    return image_finish(image, emit_branches(step, &code, &image->step));
}

struct native_terms *native_compile_terms(const struct term_routine *routines, size_t count,
                                          enum isa isa)
{
    struct x86_code code;
    struct image *image = image_create(isa, 64, &code);
    if (!image)
        return NULL;
    image->terms.literals = image->literals;
    for (int derivative = 0; derivative < 2; derivative++) {
        for (size_t i = 0; i < count; i++) {
            struct primitives primitives;
            size_t start = code.size;
            if (routines[i].number_counts[derivative] <= NATIVE_MAX_NUMBERS &&
                primitives_of_terms(&routines[i], derivative, &primitives) &&
                emit_step(&primitives, &code))
                image->terms.routines[derivative][i] = (void *)&code.bytes[start];
            else
                code.size = start;
        }
    }
    return image_finish(image, true);
}

void native_free(void *native)
{
    if (native)
        munmap(native, sizeof(struct image));
}
