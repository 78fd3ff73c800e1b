#include "render/opencl/program/compiler.h"

#include <stdlib.h>
#include <string.h>

#include "render/opencl/program/binaries.h"
#include "render/util.h"

static XXH128_hash_t disk_key(const struct compilation *compilation)
{
    const struct engine *engine = &compilation->context->device->engine;
    const char *texts[] = {engine->name, engine->driver, compilation->options, compilation->source};
    XXH128_hash_t parts[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        parts[i] = XXH3_128bits(texts[i], strlen(texts[i]));
    return XXH3_128bits(parts, sizeof parts);
}

/* NULL unless the disk has a binary that the driver still takes. */
static cl_program from_disk(const struct compilation *compilation)
{
    const struct device *device = compilation->context->device;
    size_t size;
    unsigned char *binary = binary_load(device->cache_dir, disk_key(compilation), &size);
    if (!binary)
        return NULL;
    const unsigned char *binaries[] = {binary};
    cl_program program = clCreateProgramWithBinary(compilation->context->handle, 1, &device->id,
                                                   &size, binaries, NULL, NULL);
    if (program && clBuildProgram(program, 1, &device->id, compilation->options, NULL, NULL)) {
        clReleaseProgram(program);
        program = NULL;
    }
    free(binary);
    return program;
}

static enum status fail_with_log(const struct device *device, cl_program program, struct error *err)
{
    size_t size = 0;
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log)
        return fail_memory(err);
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    fail(err, STATUS_UNSUPPORTED, "engine", "%s cannot build the program: %s", device->engine.id,
         log);
    free(log);
    return STATUS_UNSUPPORTED;
}

static enum status from_source(const struct compilation *compilation, cl_program *out,
                               struct error *err)
{
    const struct device *device = compilation->context->device;
    const char *sources[] = {compilation->source};
    cl_int code;
    cl_program program =
        clCreateProgramWithSource(compilation->context->handle, 1, sources, NULL, &code);
    TRY(check_call(code, "read a program", err));

    code = clBuildProgram(program, 1, &device->id, compilation->options, NULL, NULL);
    enum status status = code == CL_BUILD_PROGRAM_FAILURE
                             ? fail_with_log(device, program, err)
                             : check_call(code, "build a program", err);
    if (status == STATUS_OK)
        *out = program;
    else
        clReleaseProgram(program);
    return status;
}

/* Only before the program's first launch: PoCL 3.1 aborts if it is asked during one. */
static void to_disk(const struct compilation *compilation, cl_program program)
{
    const struct device *device = compilation->context->device;
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = size ? malloc(size) : NULL;
    if (binary && !clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL))
        binary_store(device->cache_dir, disk_key(compilation), binary, size);
    free(binary);
}

enum status compile(const struct compilation *compilation, cl_program *out, struct error *err)
{
    bool cached = compilation->context->device->cache_dir != NULL;
    cl_program program = cached ? from_disk(compilation) : NULL;
    if (!program) {
        TRY(from_source(compilation, &program, err));
        if (cached)
            to_disk(compilation, program);
    }
    *out = program;
    return STATUS_OK;
}
