#include "render/opencl/transfer.h"

#include <stdlib.h>
#include <unistd.h>

#include "render/memory.h"
#include "render/opencl/contexts.h"
#include "render/opencl/program/programs.h"
#include "render/util.h"

enum {
    LANES = 3, /* one piece goes up, one is multiplied and one comes down */
    PIECES = 12,
    GROUP = 128,
};

/* Lanes share no buffer, since the spec leaves one that two queues modify undefined. Lane 0 has
 * room for everything, for the run without overlap. */
struct lane {
    cl_command_queue queue;
    cl_mem input, output;
};

struct transfer {
    struct context *context;
    enum status status; /* of the last call */
    size_t count;
    struct program *program;
    cl_kernel kernel;
    struct lane lanes[LANES];
    struct pinned input, output;
    struct reservation reservation;
};

struct piece {
    size_t first;
    cl_uint count;
    cl_event uploaded, computed, downloaded;
};

static enum status set_up(struct transfer *transfer, const struct device *device, struct error *err)
{
    static const struct recipe recipe = {
        .code = {.real_bits = 32, .files = {"kernels/opencl/transform.cl"}}, .math = MATH_RELAXED};
    if (!transfer->context)
        TRY(context_take(device->contexts, &transfer->context, err));
    cl_context context = transfer->context->handle;
    TRY(programs_get(transfer->context->programs, &recipe, &transfer->program, err));
    cl_int code;
    transfer->kernel = clCreateKernel(transfer->program->handle, "transform", &code);
    TRY(check_call(code, "find a kernel", err));

    size_t all = transfer->count * sizeof(cl_float4);
    size_t piece = howmany(transfer->count, PIECES) * sizeof(cl_float4);
    size_t in_lanes = device->host_memory ? all + (LANES - 1) * piece : 0;
    TRY(reservation_set(&transfer->reservation, 2 * (all + in_lanes), "the benchmark", err));
    for (size_t i = 0; i < LANES; i++) {
        struct lane *lane = &transfer->lanes[i];
        size_t size = i == 0 ? all : piece;
        TRY(queue_create(context, device->id, &lane->queue, err));
        TRY(buffer_create(context, CL_MEM_READ_ONLY, size, NULL, &lane->input, err));
        TRY(buffer_create(context, CL_MEM_WRITE_ONLY, size, NULL, &lane->output, err));
    }
    TRY(pinned_create(context, transfer->lanes[0].queue, all, &transfer->input, err));
    return pinned_create(context, transfer->lanes[0].queue, all, &transfer->output, err);
}

enum status transfer_create(struct engine *engine, size_t count, struct transfer **out,
                            double *build_ms, struct error *err)
{
    struct device *device;
    TRY(device_of(engine, &device, err));
    struct transfer *transfer = malloc(sizeof *transfer);
    if (!transfer)
        return fail_memory(err);
    *transfer = (struct transfer){.count = count};
    while ((transfer->status = set_up(transfer, device, err)) == STATUS_WAIT)
        usleep(2000);
    enum status status = transfer->status;
    if (status != STATUS_OK) {
        transfer_destroy(transfer);
        return status;
    }
    *build_ms = transfer->program->build_ms;
    *out = transfer;
    return STATUS_OK;
}

void transfer_destroy(struct transfer *transfer)
{
    if (!transfer)
        return;
    pinned_release(transfer->lanes[0].queue, &transfer->input);
    pinned_release(transfer->lanes[0].queue, &transfer->output);
    for (struct lane *lane = transfer->lanes; lane < transfer->lanes + LANES; lane++) {
        buffer_release(&lane->input);
        buffer_release(&lane->output);
        if (lane->queue)
            clReleaseCommandQueue(lane->queue);
    }
    if (transfer->kernel)
        clReleaseKernel(transfer->kernel);
    if (transfer->program)
        programs_release(transfer->context->programs, transfer->program);
    context_release(transfer->context, transfer->status);
    reservation_release(&transfer->reservation);
    free(transfer);
}

float *transfer_input(struct transfer *transfer)
{
    return transfer->input.data;
}

const float *transfer_output(const struct transfer *transfer)
{
    return transfer->output.data;
}

static enum status enqueue_piece(const struct transfer *transfer, const struct lane *lane,
                                 const float matrix[16], struct piece *piece, struct error *err)
{
    size_t offset = piece->first * sizeof(cl_float4), size = piece->count * sizeof(cl_float4);
    TRY(check_call(clEnqueueWriteBuffer(lane->queue, lane->input, CL_FALSE, 0, size,
                                        (char *)transfer->input.data + offset, 0, NULL,
                                        &piece->uploaded),
                   "send vectors", err));
    struct argument arguments[] = {
        {sizeof(cl_float16), matrix},
        VALUE(piece->count),
        BUFFER(lane->input),
        BUFFER(lane->output),
        {0},
    };
    struct kernel_call call = {arguments, .items = {piece->count, 1}, .group = {GROUP, 1}};
    TRY(kernel_enqueue(lane->queue, transfer->kernel, &call, &piece->computed, err));
    TRY(check_call(clEnqueueReadBuffer(lane->queue, lane->output, CL_FALSE, 0, size,
                                       (char *)transfer->output.data + offset, 0, NULL,
                                       &piece->downloaded),
                   "fetch vectors", err));
    return check_call(clFlush(lane->queue), "submit commands", err);
}

static enum status run_pieces(const struct transfer *transfer, const float matrix[16],
                              struct piece *pieces, size_t count, struct transfer_times *times,
                              struct error *err)
{
    double start = now_ms();
    for (size_t i = 0; i < count; i++)
        TRY(enqueue_piece(transfer, &transfer->lanes[i % LANES], matrix, &pieces[i], err));
    /* A blocking wait may spin a core, but a nap would count as transfer time. */
    for (size_t i = 0; i < MIN(count, LANES); i++)
        TRY(check_call(clFinish(transfer->lanes[i].queue), "multiply vectors", err));

    struct transfer_times sum = {.total = now_ms() - start};
    for (size_t i = 0; i < count; i++) {
        TRY(event_add_time(pieces[i].uploaded, &sum.upload, err));
        TRY(event_add_time(pieces[i].computed, &sum.compute, err));
        TRY(event_add_time(pieces[i].downloaded, &sum.download, err));
    }
    *times = sum;
    return STATUS_OK;
}

enum status transfer_run(struct transfer *transfer, const float matrix[16], bool overlap,
                         struct transfer_times *times, struct error *err)
{
    struct piece pieces[PIECES];
    size_t each = overlap ? howmany(transfer->count, PIECES) : transfer->count, count = 0;
    for (size_t first = 0; first < transfer->count; first += each)
        pieces[count++] =
            (struct piece){.first = first, .count = (cl_uint)MIN(each, transfer->count - first)};

    transfer->status = run_pieces(transfer, matrix, pieces, count, times, err);
    for (size_t i = 0; i < count; i++) {
        event_release(&pieces[i].uploaded);
        event_release(&pieces[i].computed);
        event_release(&pieces[i].downloaded);
    }
    return transfer->status;
}
