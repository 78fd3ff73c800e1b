#include "render/measure/product.h"

#include <stdlib.h>

#include "kernels/cpu/matrix.h"
#include "render/cpu/engine.h"
#include "render/util.h"

/* A turn, a shift and a perspective. Few entries are exact, so rounding has its chance to differ.
 */
static const float matrix[4][4] = {
    {0.8F, -0.6F, 0.1F, 1.3F},
    {0.6F, 0.8F, -0.2F, -0.7F},
    {0.05F, 0.2F, 0.97F, 2.1F},
    {0.01F, 0.02F, -0.3F, 1.0F},
};

struct product {
    struct manager *manager;
    struct product_params params;
    const struct matrix_kernels *kernels;
    struct transfer *transfer; /* on a device */
    float *memory;             /* on a core: the input, then the output */
    float *input;
    const float *output;
    bool warm;
};

/* An input and an output, of which a device that runs on the CPU has copies too. */
size_t product_memory(const struct manager *manager, const struct product_params *params)
{
    bool copied = manager_engine(manager, params->engine)->kind == ENGINE_OPENCL_CPU;
    return params->vectors * PRODUCT_VECTOR_BYTES * (copied ? 4 : 2);
}

static enum status allocate(struct product *product, double *build_ms, struct error *err)
{
    size_t floats = 4 * product->params.vectors;
    enum isa isa;
    TRY(cpu_isa(&isa, err));
    product->kernels = PICK_VARIANT(matrix_kernels, f32, isa);
    if (product->params.engine) {
        TRY(transfer_create(manager_engine(product->manager, product->params.engine),
                            product->params.vectors, &product->transfer, build_ms, err));
        product->input = transfer_input(product->transfer);
        product->output = transfer_output(product->transfer);
    } else {
        product->memory = aligned_alloc(64, roundup(2 * floats * sizeof(float), 64));
        if (!product->memory)
            return fail_memory(err);
        product->input = product->memory;
        product->output = product->memory + floats;
        *build_ms = 0;
    }
    for (size_t i = 0; i < floats; i++)
        product->input[i] = (float)(i * 7919 % 10007) / 1000 - 5;
    return STATUS_OK;
}

enum status product_create(struct manager *manager, const struct product_params *params,
                           struct product **out, double *build_ms, struct error *err)
{
    struct product *product = malloc(sizeof *product);
    if (!product)
        return fail_memory(err);
    *product = (struct product){.manager = manager, .params = *params};
    enum status status = allocate(product, build_ms, err);
    if (status == STATUS_OK)
        *out = product;
    else
        product_destroy(product);
    return status;
}

void product_destroy(struct product *product)
{
    if (!product)
        return;
    transfer_destroy(product->transfer);
    free(product->memory);
    free(product);
}

struct attempt {
    struct product *product;
    struct transfer_times *times;
    struct error *err;
    enum status status;
};

static void multiply(void *context)
{
    struct attempt *attempt = context;
    const struct product *product = attempt->product;
    const struct product_params *params = &product->params;
    if (product->transfer) {
        attempt->status = transfer_run(product->transfer, (const float *)matrix, params->overlap,
                                       attempt->times, attempt->err);
        return;
    }
    matrix_function *kernel = params->simd ? product->kernels->simd : product->kernels->scalar;
    double start = now_ms();
    kernel((const float *)matrix, product->input, product->memory + 4 * params->vectors,
           params->vectors);
    double ms = now_ms() - start;
    *attempt->times = (struct transfer_times){.compute = ms, .total = ms};
}

enum status product_run(struct product *product, struct transfer_times *times, struct error *err)
{
    struct attempt attempt = {product, times, err, STATUS_OK};
    if (product->warm)
        manager_run_alone(product->manager, multiply, &attempt);
    else
        multiply(&attempt); /* a driver may compile now, which must hold up nobody */
    TRY(attempt.status);

    /* A picture only ever travels from the device. */
    if (product->warm && product->transfer && !product->params.overlap)
        model_observe_transfer(manager_model(product->manager), product->params.engine,
                               (double)product->params.vectors * PRODUCT_VECTOR_BYTES,
                               times->download);
    product->warm = true;
    return STATUS_OK;
}

uint64_t product_differing(const struct product *product)
{
    uint64_t differing = 0;
    for (size_t i = 0; i < 4 * product->params.vectors; i += 4) {
        float right[4];
        const float *got = product->output + i;
        product->kernels->scalar((const float *)matrix, product->input + i, right, 1);
        differing +=
            got[0] != right[0] || got[1] != right[1] || got[2] != right[2] || got[3] != right[3];
    }
    return differing;
}
