/* Finds the OpenCL devices, and asks each what it can do. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/opencl/contract.h"
#include "render/memory.h"
#include "render/opencl/device/device.h"
#include "render/opencl/device/drivers.h"
#include "render/util.h"

enum {
    MAX_PLATFORMS = 16,
    MAX_PLATFORM_DEVICES = 64,
    MAX_TASK_SAMPLES = 1 << 22,
    MIN_TASK_SAMPLES = 1 << 12,
    SAMPLE_BYTES = 160, /* no method needs more */
    RESULT_BYTES = 32,  /* of a sample, in pinned host memory */
    HELD_TASKS = 16,    /* a task that is overtaken keeps its memory */
};

/* Every number that is asked for is an unsigned integer of 32 or 64 bits. 0 if it is unknown. */
static uint64_t number_of(cl_device_id id, cl_device_info name)
{
    union {
        cl_uint narrow;
        cl_ulong wide;
    } value = {.wide = 0};
    size_t size = 0;
    clGetDeviceInfo(id, name, sizeof value, &value, &size);
    return size == sizeof value.narrow ? value.narrow : value.wide;
}

struct text {
    char chars[1024];
};

static struct text text_of(cl_device_id id, cl_device_info name)
{
    struct text text = {""};
    clGetDeviceInfo(id, name, sizeof text.chars - 1, text.chars, NULL);
    return text;
}

static struct text platform_name(cl_platform_id platform)
{
    struct text text = {""};
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof text.chars - 1, text.chars, NULL);
    return text;
}

/* Why the kernels cannot run on a device, or NULL. */
static const char *obstacle(cl_device_id id)
{
    static const char oldest[] = "OpenCL C 1.2";
    if (!number_of(id, CL_DEVICE_AVAILABLE))
        return "is not available";
    if (!number_of(id, CL_DEVICE_COMPILER_AVAILABLE))
        return "has no compiler";
    if (strncmp(text_of(id, CL_DEVICE_OPENCL_C_VERSION).chars, oldest, strlen(oldest)) < 0)
        return "is older than OpenCL 1.2";
    if (!number_of(id, CL_DEVICE_ENDIAN_LITTLE))
        return "is big-endian";
    if (number_of(id, CL_DEVICE_MAX_WORK_GROUP_SIZE) < (uint64_t)GROUP_ITEMS)
        return "has work-groups that are too small";
    return NULL;
}

static enum engine_kind kind_of(cl_device_id id)
{
    /* A simulator claims to be every type at once. */
    uint64_t type = number_of(id, CL_DEVICE_TYPE);
    if (type & CL_DEVICE_TYPE_CPU)
        return ENGINE_OPENCL_CPU;
    return type & CL_DEVICE_TYPE_GPU ? ENGINE_GPU : ENGINE_ACCELERATOR;
}

/* A task must fill the device many times over, and several must fit in its memory. */
static void size_tasks(struct device *device)
{
    struct engine *engine = &device->engine;
    bool cpu = engine->kind == ENGINE_OPENCL_CPU;
    device->busy_samples = engine->compute_units * (cpu ? 512 : 2048);
    /* The slowest units, such as a GeForce's in f64, take about a step a nanosecond. */
    device->least_rate = engine->kind == ENGINE_GPU ? engine->compute_units * 1e6 : 0;
    uint64_t wanted = (uint64_t)engine->compute_units * (cpu ? 32768 : 65536);
    uint64_t room = MIN(device->largest_buffer, engine->memory_bytes / HELD_TASKS) / SAMPLE_BYTES;
    room = MIN(room,
               memory_limit() / HELD_TASKS / (device->host_memory ? SAMPLE_BYTES : RESULT_BYTES));
    engine->task_samples = MAX(MIN(MIN(wanted, room), MAX_TASK_SAMPLES), MIN_TASK_SAMPLES);
    engine->workers = 2;
    engine->batches = true;
}

static struct device describe(cl_platform_id platform, cl_device_id id)
{
    struct device device = {
        .engine = {.kind = kind_of(id),
                   .compute_units = MAX(number_of(id, CL_DEVICE_MAX_COMPUTE_UNITS), 1),
                   .clock_mhz = number_of(id, CL_DEVICE_MAX_CLOCK_FREQUENCY),
                   .memory_bytes = number_of(id, CL_DEVICE_GLOBAL_MEM_SIZE),
                   .f64 = number_of(id, CL_DEVICE_DOUBLE_FP_CONFIG) != 0},
        .id = id,
        .host_memory = number_of(id, CL_DEVICE_HOST_UNIFIED_MEMORY),
        .largest_buffer = number_of(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
        .exact_f32_division =
            number_of(id, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
    };
    struct engine *engine = &device.engine;
    snprintf(engine->name, sizeof engine->name, "%.127s", text_of(id, CL_DEVICE_NAME).chars);
    snprintf(engine->vendor, sizeof engine->vendor, "%.63s", text_of(id, CL_DEVICE_VENDOR).chars);
    snprintf(engine->driver, sizeof engine->driver, "%.63s %.63s", platform_name(platform).chars,
             text_of(id, CL_DRIVER_VERSION).chars);
    size_tasks(&device);
    return device;
}

/* Compute units do not compare between vendors, so a card comes before an integrated GPU. */
static int rank(const struct device *device)
{
    if (device->engine.kind == ENGINE_GPU)
        return device->host_memory ? 2 : 3;
    return device->engine.kind == ENGINE_ACCELERATOR;
}

static bool is_better(const struct device *a, const struct device *b)
{
    if (rank(a) != rank(b))
        return rank(a) > rank(b);
    return (uint64_t)a->engine.compute_units * a->engine.clock_mhz >
           (uint64_t)b->engine.compute_units * b->engine.clock_mhz;
}

/* Equal devices keep the driver's order. Returns the new count. */
static size_t insert(struct device *devices, size_t count, size_t room, const struct device *device)
{
    size_t place = count;
    for (; place > 0 && is_better(device, &devices[place - 1]); place--)
        if (place < room)
            devices[place] = devices[place - 1];
    if (place < room)
        devices[place] = *device;
    return MIN(count + 1, room);
}

static void add_cause(struct error *why, const char *subject, const char *cause, const char *detail)
{
    struct error before = *why;
    fail(why, STATUS_UNSUPPORTED, NULL, "%s%s%s %s%s", before.detail, before.detail[0] ? "; " : "",
         subject, cause, detail);
}

size_t devices_find(struct device *devices, size_t room, struct error *why)
{
    *why = (struct error){0};
    cl_platform_id platforms[MAX_PLATFORMS];
    size_t platform_count = platforms_find(platforms, MAX_PLATFORMS, why), count = 0;
    for (size_t p = 0; p < platform_count; p++) {
        cl_device_id ids[MAX_PLATFORM_DEVICES];
        cl_uint id_count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_PLATFORM_DEVICES, ids, &id_count))
            id_count = 0;
        struct text name = platform_name(platforms[p]);
        if (id_count == 0)
            add_cause(why, name.chars, "found no device: it needs ", platform_needs(name.chars));
        for (cl_uint d = 0; d < MIN(id_count, MAX_PLATFORM_DEVICES); d++) {
            struct device device = describe(platforms[p], ids[d]);
            const char *problem = obstacle(ids[d]);
            if (problem)
                add_cause(why, device.engine.name, problem, "");
            else
                count = insert(devices, count, room, &device);
        }
    }
    return count;
}
