/* Preloaded, this makes every OpenCL device a GPU, whose launches fail while the file $GPU_FAULT
 * exists, and whose builds hang if $GPU_HANGS is set. */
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

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data)
{
    while (getenv("GPU_HANGS"))
        pause();
    return RUNTIME(clBuildProgram)(program, num_devices, device_list, options, pfn_notify,
                                   user_data);
}
