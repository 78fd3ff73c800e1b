#include "render/opencl/program/flaws.h"

#include <string.h>

#include <float.h>
#include <stdlib.h>

#include "kernels/opencl/known_answer.h"

enum {
    DIVISION_FLAWS = 1 << ANSWER_QUOTIENT | 1 << ANSWER_ROOT,
    DENORMAL_FLAW = 1 << ANSWER_DENORMAL,
};

static const char *const flaw_names[ANSWER_COUNT] = {
    [ANSWER_FUSED] = "its fma does not round once",
    [ANSWER_UNFUSED] = "it fuses or reorders arithmetic",
    [ANSWER_ORBIT] = "it gets a known orbit wrong",
    [ANSWER_NAN] = "it mishandles NaN",
    [ANSWER_DENORMAL] = "it flushes denormal numbers to zero",
    [ANSWER_QUOTIENT] = "its division is not correctly rounded",
    [ANSWER_ROOT] = "its square root is not correctly rounded",
};

const char *first_flaw(unsigned flaws)
{
    return flaw_names[__builtin_ctz(flaws)];
}

static void set_questions(struct exam *exam)
{
    for (uint32_t i = 0; i < QUESTIONS; i++) {
        for (uint32_t j = 0; j < QUESTION_SIZE - 1; j++) {
            uint64_t bits = XXH3_64bits_withSeed(&i, sizeof i, j);
            exam->questions_f64[i][j] = 1 + (double)(bits >> 12) * 0x1p-52;
            exam->questions_f32[i][j] = 1 + (float)(bits >> 41) * 0x1p-23F;
        }
        exam->questions_f64[i][QUESTION_SIZE - 1] = DBL_MIN;
        exam->questions_f32[i][QUESTION_SIZE - 1] = FLT_MIN;
    }
}

static enum status sit(cl_command_queue queue, cl_program program, cl_mem paper, struct exam *exam,
                       struct error *err)
{
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, "known_answer", &code);
    TRY(check_call(code, "find its self-test", err));
    struct kernel_call call = {(struct argument[]){BUFFER(paper), {0}}, {QUESTIONS, 1}, {1, 1}};
    enum status status = kernel_enqueue(queue, kernel, &call, NULL, err);
    clReleaseKernel(kernel);
    TRY(status);
    TRY(queue_wait(queue, BUILD_PATIENCE_MS, err));
    code = clEnqueueReadBuffer(queue, paper, CL_TRUE, 0, sizeof *exam, exam, 0, NULL, NULL);
    return check_call(code, "read its self-test", err);
}

static struct flaws mark(const struct exam *exam)
{
    struct flaws flaws = {0};
    for (unsigned i = 0; i < QUESTIONS; i++) {
        float f32[ANSWER_COUNT];
        double f64[ANSWER_COUNT];
        answer_f32(exam->questions_f32[i], f32);
        answer_f64(exam->questions_f64[i], f64);
        for (unsigned answer = 0; answer < ANSWER_COUNT; answer++) {
            flaws.f32 |= (unsigned)(exam->answers_f32[i][answer] != f32[answer]) << answer;
            flaws.f64 |= (unsigned)(exam->answers_f64[i][answer] != f64[answer]) << answer;
        }
    }
    return flaws;
}

enum status flaws_find(const struct context *context, cl_command_queue queue, cl_program program,
                       struct flaws *out, struct error *err)
{
    struct exam exam = {0};
    set_questions(&exam);
    cl_mem paper;
    TRY(buffer_create(context->handle, CL_MEM_READ_WRITE, sizeof exam, &exam, &paper, err));
    enum status status = sit(queue, program, paper, &exam, err);
    buffer_release(&paper);
    TRY(status);
    *out = mark(&exam);
    if (!context->device->exact_f32_division)
        out->f32 &= ~DIVISION_FLAWS; /* strict programs do without its division */
    return STATUS_OK;
}

enum status flaws_allow(const struct device *device, struct flaws flaws,
                        const struct recipe *recipe, struct error *err)
{
    const struct device_code *code = &recipe->code;
    /* A build cannot be stopped, and would hold up every other. Only deep32 flushes. */
    if (code->flushes && strstr(device->engine.driver, "rusticl 22."))
        return fail(
            err, STATUS_UNSUPPORTED, "engine",
            "%s (%s) cannot do deep32, which Mesa 22 takes too long to build: use another engine",
            device->engine.id, device->engine.name);
    if (!code->exact_f32_division)
        flaws.f32 &= ~DIVISION_FLAWS;
    if (code->survives_flushing || code->flushes)
        flaws.f32 &= ~DENORMAL_FLAW;
    /* Channels are f32 whatever the arithmetic. */
    unsigned found = code->real_bits == 32
                         ? flaws.f32
                         : flaws.f64 | (recipe->exposes_f32 ? flaws.f32 & DENORMAL_FLAW : 0);
    if (recipe->math == MATH_RELAXED || !found)
        return STATUS_OK;
    return fail(err, STATUS_UNSUPPORTED, "engine",
                "%s (%s) cannot do strict math in f%u, because %s: use math=relaxed or another "
                "engine",
                device->engine.id, device->engine.name, code->real_bits, first_flaw(found));
}
