#include "render/opencl/device/drivers.h"

#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <CL/cl_ext.h>

#include "render/util.h"

#define NVIDIA_DRIVER "libnvidia-opencl.so.1"
#define NVIDIA_NEEDS "access to /dev/nvidia0 and /dev/nvidia-uvm, which nvidia-modprobe makes"

/* NULL if it is unset or empty, as the loader takes it. */
static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Containers get NVIDIA's driver without the file that names it to the loader. So this asks the
 * driver itself, as the loader would (cl_khr_icd); later calls find it through the platform. */
static cl_platform_id nvidia_platform(void *driver)
{
    void *(*find)(const char *name) = dlsym(driver, "clGetExtensionFunctionAddress");
    clIcdGetPlatformIDsKHR_fn list = find ? find("clIcdGetPlatformIDsKHR") : NULL;
    cl_platform_id platform = NULL;
    cl_uint count = 0;
    return list && list(1, &platform, &count) == CL_SUCCESS && count ? platform : NULL;
}

static void explain_library(const char *source, const char *library, struct error *why)
{
    void *driver = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (driver)
        fail(why, STATUS_UNSUPPORTED, NULL,
             "%.150s names %.150s, which offers no OpenCL platform: a GPU's driver needs access "
             "to its files in /dev",
             source, library);
    else
        fail(why, STATUS_UNSUPPORTED, NULL, "%.150s names a driver that does not load: %.300s",
             source, dlerror());
}

static void explain_icd_file(const char *prefix, const char *path, struct error *why)
{
    char source[PATH_MAX], library[PATH_MAX] = "";
    snprintf(source, sizeof source, "%s%s", prefix, path);
    FILE *file = fopen(path, "re");
    if (file && fgets(library, sizeof library, file))
        library[strcspn(library, "\n")] = '\0';
    if (library[0])
        explain_library(source, library, why);
    else
        fail(why, STATUS_UNSUPPORTED, NULL, "%.300s is empty or cannot be read", source);
    if (file)
        fclose(file);
}

/* OCL_ICD_VENDORS is a folder of .icd files, one such file, or a library. */
static void explain_absence(struct error *why)
{
    const char *chosen = variable("OCL_ICD_VENDORS");
    const char *prefix = chosen ? "OCL_ICD_VENDORS: " : "";
    const char *place = chosen ?: variable("OPENCL_VENDOR_PATH") ?: "/etc/OpenCL/vendors";
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*.icd", place);
    const char *ending = strrchr(place, '.') ?: "";
    glob_t found;
    if (glob(pattern, 0, NULL, &found) == 0)
        explain_icd_file(prefix, found.gl_pathv[0], why);
    else if (strcmp(ending, ".icd") == 0)
        explain_icd_file(prefix, place, why);
    else if (chosen && strstr(place, ".so"))
        explain_library("OCL_ICD_VENDORS", place, why);
    else
        fail(why, STATUS_UNSUPPORTED, NULL, "no OpenCL platform is installed: %s%.300s %s", prefix,
             place, access(place, F_OK) ? "does not exist" : "has no .icd file");
    globfree(&found);
}

size_t platforms_find(cl_platform_id *platforms, size_t room, struct error *why)
{
    cl_uint listed = 0;
    cl_int code = clGetPlatformIDs(room, platforms, &listed);
    if (code != CL_PLATFORM_NOT_FOUND_KHR && check_call(code, "list its platforms", why))
        return 0;
    size_t count = MIN(listed, room);

    /* Whoever sets OCL_ICD_VENDORS wants those drivers alone. A driver is never unloaded. */
    void *driver =
        variable("OCL_ICD_VENDORS") ? NULL : dlopen(NVIDIA_DRIVER, RTLD_LAZY | RTLD_LOCAL);
    cl_platform_id nvidia = driver ? nvidia_platform(driver) : NULL;
    bool unlisted = nvidia != NULL;
    for (size_t i = 0; i < count; i++)
        unlisted &= platforms[i] != nvidia;
    if (unlisted && count < room)
        platforms[count++] = nvidia;

    if (driver && !nvidia)
        fail(why, STATUS_UNSUPPORTED, NULL,
             "NVIDIA's driver found no device: it needs " NVIDIA_NEEDS);
    else if (count == 0)
        explain_absence(why);
    return count;
}

const char *platform_needs(const char *name)
{
    static const char *const needs[][2] = {
        {"NVIDIA", NVIDIA_NEEDS},
        {"AMD", "access to /dev/kfd and /dev/dri, which the render group gives"},
        {"rusticl", "RUSTICL_ENABLE to name a driver, such as radeonsi, iris or llvmpipe"},
        {"Portable Computing Language", "a writable POCL_CACHE_DIR"},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (strstr(name, needs[i][0]))
            return needs[i][1];
    return "a GPU of its kind, and access to /dev/dri";
}
