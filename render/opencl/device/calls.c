#include "render/opencl/device/calls.h"

#include <pthread.h>
#include <sys/prctl.h>

#include "render/util.h"

/* The codes that a sound program can meet. */
static const char *code_meaning(cl_int code)
{
    switch (code) {
    case CL_DEVICE_NOT_AVAILABLE:
        return "the device is not available";
    case CL_OUT_OF_RESOURCES:
        return "the device is out of resources, or was reset";
    case CL_OUT_OF_HOST_MEMORY:
        return "the driver is out of memory";
    default:
        return "the driver refused";
    }
}

enum status check_call(cl_int code, const char *action, struct error *err)
{
    if (code == CL_SUCCESS)
        return STATUS_OK;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_INVALID_BUFFER_SIZE)
        return fail(err, STATUS_UNSUPPORTED, "engine",
                    "the device has too little memory for this picture: use another engine");
    return fail(err, STATUS_FAILED, NULL, "OpenCL could not %s: %s (error %d)", action,
                code_meaning(code), code);
}

enum status queue_create(cl_context context, cl_device_id device, cl_command_queue *out,
                         struct error *err)
{
    cl_int code;
    *out = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &code);
    return check_call(code, "make a queue", err);
}

enum status buffer_create(cl_context context, cl_mem_flags flags, size_t size, const void *data,
                          cl_mem *out, struct error *err)
{
    cl_int code;
    *out = clCreateBuffer(context, flags | (data ? CL_MEM_COPY_HOST_PTR : 0), size, (void *)data,
                          &code);
    return check_call(code, "allocate a buffer", err);
}

void buffer_release(cl_mem *buffer)
{
    if (*buffer)
        clReleaseMemObject(*buffer);
    *buffer = NULL;
}

void event_release(cl_event *event)
{
    if (*event)
        clReleaseEvent(*event);
    *event = NULL;
}

enum status pinned_create(cl_context context, cl_command_queue queue, size_t size,
                          struct pinned *out, struct error *err)
{
    cl_mem buffer;
    TRY(buffer_create(context, CL_MEM_ALLOC_HOST_PTR, size, NULL, &buffer, err));
    cl_int code;
    void *data = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0,
                                    NULL, NULL, &code);
    if (code == CL_SUCCESS)
        *out = (struct pinned){buffer, data, size};
    else
        buffer_release(&buffer);
    return check_call(code, "pin host memory", err);
}

void pinned_release(cl_command_queue queue, struct pinned *pinned)
{
    if (pinned->buffer)
        clEnqueueUnmapMemObject(queue, pinned->buffer, pinned->data, 0, NULL, NULL);
    buffer_release(&pinned->buffer);
    *pinned = (struct pinned){0};
}

enum status kernel_enqueue(cl_command_queue queue, cl_kernel kernel, const struct kernel_call *call,
                           cl_event *done, struct error *err)
{
    /* A kernel holds its arguments until it is enqueued: the one part of the API that threads
     * cannot share. */
    static pthread_mutex_t arguments_lock = PTHREAD_MUTEX_INITIALIZER;

    size_t items[2] = {roundup(call->items[0], call->group[0]),
                       roundup(call->items[1], call->group[1])};
    cl_int code = CL_SUCCESS;
    pthread_mutex_lock(&arguments_lock);
    for (cl_uint i = 0; call->arguments[i].size && code == CL_SUCCESS; i++)
        code = clSetKernelArg(kernel, i, call->arguments[i].size, call->arguments[i].value);
    if (code == CL_SUCCESS)
        code = clEnqueueNDRangeKernel(queue, kernel, 2, NULL, items, call->group, 0, NULL, done);
    pthread_mutex_unlock(&arguments_lock);
    return check_call(code, "launch a kernel", err);
}

/* NVIDIA's blocking calls spin a core, and the spec puts no bound on a callback's delay. Naps of a
 * sixteenth of the time waited so far cost little in either processor time or latency. */
enum status event_wait(cl_command_queue queue, cl_event event, double patience_ms,
                       struct error *err)
{
    TRY(check_call(clFlush(queue), "submit commands", err));
    /* Otherwise Linux may add 50 us or more to each nap, which is longer than a tile takes. */
    prctl(PR_SET_TIMERSLACK, 1UL);
    for (double start = now_ms();;) {
        cl_int state;
        TRY(check_call(
            clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL),
            "follow a command", err));
        if (state <= CL_COMPLETE)
            break;
        double waited = now_ms() - start;
        if (waited > patience_ms)
            return fail(err, STATUS_FAILED, NULL, "the OpenCL device has not answered for %.0f s",
                        patience_ms / 1e3);
        struct timespec nap = {.tv_nsec = (long)(MIN(0.01 + waited / 16, 1) * 1e6)};
        nanosleep(&nap, NULL);
    }
    /* Only this makes the results visible, by the spec. It returns at once. */
    return check_call(clWaitForEvents(1, &event), "run a command", err);
}

enum status queue_wait(cl_command_queue queue, double patience_ms, struct error *err)
{
    cl_event marker;
    TRY(check_call(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker), "mark a queue", err));
    enum status status = event_wait(queue, marker, patience_ms, err);
    event_release(&marker);
    return status;
}

enum status event_add_time(cl_event event, double *ms, struct error *err)
{
    cl_ulong start, end;
    cl_int code =
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    if (code == CL_SUCCESS)
        code = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    if (code == CL_SUCCESS && end > start)
        *ms += (double)(end - start) / 1e6;
    return check_call(code, "complete a command", err);
}
