#include "render/opencl/contexts.h"

#include <pthread.h>
#include <stdlib.h>

#include "render/image/gamma.h"
#include "render/opencl/program/programs.h"
#include "render/opencl/task/tables.h"
#include "render/opencl/task/workspace.h"
#include "render/util.h"

/* For how long a device that would not open is not asked again. */
static const double REFUSAL_MS = 500;

struct contexts {
    const struct device *device;
    pthread_mutex_t lock;
    struct context *current; /* or NULL; the opener's alone while it is `opening` */
    pthread_t opener;
    bool opening, opener_started;
    struct error refusal;
    double retry_ms;
};

static void context_close(struct context *context)
{
    workspaces_destroy(context->workspaces);
    table_cache_destroy(context->tables);
    programs_destroy(context->programs);
    buffer_release(&context->gamma);
    if (context->handle)
        clReleaseContext(context->handle);
    free(context);
}

void context_release(struct context *context, enum status outcome)
{
    if (!context)
        return;
    if (outcome == STATUS_FAILED)
        context->failed = true;
    if (--context->references == 0)
        context_close(context);
}

static enum status furnish(struct context *context, struct error *err)
{
    const struct device *device = context->device;
    cl_int code;
    /* Without naming the platform, which the loader would refuse unless it had found it itself. */
    context->handle = clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    TRY(check_call(code, "open the device", err));
    TRY(buffer_create(context->handle, CL_MEM_READ_ONLY, sizeof(struct gamma), gamma_tables(),
                      &context->gamma, err));
    context->tables = table_cache_create(context);
    if (!context->tables)
        return fail_memory(err);
    TRY(workspaces_create(context, &context->workspaces, err));
    return programs_create(context, &context->programs, err);
}

static enum status context_open(const struct device *device, struct context **out,
                                struct error *err)
{
    struct context *context = malloc(sizeof *context);
    if (!context)
        return fail_memory(err);
    *context = (struct context){.device = device, .references = 1};
    enum status status = furnish(context, err);
    if (status == STATUS_OK)
        *out = context;
    else
        context_close(context);
    return status;
}

static void *reopen(void *argument)
{
    struct contexts *contexts = argument;
    context_release(contexts->current, STATUS_FAILED);
    contexts->current = NULL;
    if (context_open(contexts->device, &contexts->current, &contexts->refusal) != STATUS_OK)
        contexts->retry_ms = now_ms() + REFUSAL_MS;
    pthread_mutex_lock(&contexts->lock);
    contexts->opening = false;
    pthread_mutex_unlock(&contexts->lock);
    return NULL;
}

static enum status take(struct contexts *contexts, struct context **out, struct error *err)
{
    if (contexts->opening)
        return STATUS_WAIT;
    if (contexts->current && !contexts->current->failed) {
        contexts->current->references++;
        *out = contexts->current;
        return STATUS_OK;
    }
    if (now_ms() < contexts->retry_ms) {
        *err = contexts->refusal;
        return err->status;
    }
    if (contexts->opener_started)
        pthread_join(contexts->opener, NULL); /* which has done its work */
    contexts->opening = contexts->opener_started =
        pthread_create(&contexts->opener, NULL, reopen, contexts) == 0;
    return contexts->opening
               ? STATUS_WAIT
               : fail(err, STATUS_FAILED, NULL, "cannot start a thread to open an OpenCL device");
}

enum status context_take(struct contexts *contexts, struct context **out, struct error *err)
{
    pthread_mutex_lock(&contexts->lock);
    enum status status = take(contexts, out, err);
    pthread_mutex_unlock(&contexts->lock);
    return status;
}

enum status contexts_create(const struct device *device, struct contexts **out, struct error *err)
{
    struct contexts *contexts = malloc(sizeof *contexts);
    if (!contexts)
        return fail_memory(err);
    *contexts = (struct contexts){.device = device, .lock = PTHREAD_MUTEX_INITIALIZER};
    enum status status = context_open(device, &contexts->current, err);
    if (status == STATUS_OK)
        *out = contexts;
    else
        free(contexts);
    return status;
}

void contexts_destroy(struct contexts *contexts)
{
    if (!contexts)
        return;
    if (contexts->opener_started)
        pthread_join(contexts->opener, NULL);
    context_release(contexts->current, STATUS_OK);
    free(contexts);
}
