#include "render/opencl/opencl.h"

#include <stdlib.h>
#include <string.h>

#include "render/opencl/contexts.h"
#include "render/opencl/program/programs.h"
#include "render/opencl/task/task.h"

static void destroy(struct engine *engine)
{
    struct device *device = (struct device *)engine;
    contexts_destroy(device->contexts);
    free(device->cache_dir);
    free(device);
}

static const struct engine_ops ops = {
    .ready = device_task_ready,
    .start = device_task_start,
    .advance = device_task_advance,
    .finish = device_task_finish,
    .destroy = destroy,
};

enum status device_of(struct engine *engine, struct device **out, struct error *err)
{
    if (engine->ops != &ops)
        return fail(err, STATUS_UNSUPPORTED, "engine", "%s is not an OpenCL device", engine->id);
    *out = (struct device *)engine;
    return STATUS_OK;
}

static enum status open_device(const struct device *found, size_t number, const char *cache_dir,
                               struct engine **out, struct error *err)
{
    struct device *device = malloc(sizeof *device);
    if (!device)
        return fail_memory(err);
    *device = *found;
    device->engine.ops = &ops;
    device->waiting = (struct waiting_list){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                            TAILQ_HEAD_INITIALIZER(device->waiting.tasks)};
    pthread_mutex_init(&device->test_lock, NULL);
    device->last_test.status = STATUS_WAIT;
    snprintf(device->engine.id, sizeof device->engine.id, "opencl:%u", (uint16_t)number);
    device->cache_dir = cache_dir ? strdup(cache_dir) : NULL;
    enum status status = contexts_create(device, &device->contexts, err);
    if (status == STATUS_OK)
        *out = &device->engine;
    else
        destroy(&device->engine);
    return status;
}

size_t opencl_open(const char *cache_dir, struct engine **engines, size_t room, struct error *why)
{
    /* Left alone, PoCL makes an integer division by zero carry on in silence, in all our code. */
    setenv("POCL_SIGFPE_HANDLER", "0", false);

    struct device *found = calloc(room, sizeof *found);
    if (!found) {
        fail_memory(why);
        return 0;
    }
    size_t found_count = devices_find(found, room, why), count = 0;
    for (size_t i = 0; i < found_count; i++)
        count += open_device(&found[i], count, cache_dir, &engines[count], why) == STATUS_OK;
    free(found);
    return count;
}

bool opencl_stop_building(void)
{
    return programs_stop_building();
}
