/* Preloaded, this makes every OpenCL device a GPU, whose launches fail while the file $GPU_FAULT
 * exists. */
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include <CL/cl.h>

#define RUNTIME(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *size_ret)
{
    cl_int code = RUNTIME(clGetDeviceInfo)(device, name, size, value, size_ret);
    if (value && name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    return code;
}

cl_int clFlush(cl_command_queue queue)
{
    if (access(getenv("GPU_FAULT"), F_OK) != 0)
        return RUNTIME(clFlush)(queue);
    clFinish(queue);
    return CL_OUT_OF_RESOURCES;
}
