#include "render/cpu/host.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <xxhash.h>

/* The whole numbers at the start of a file; those that are missing, or "max", are 0. */
static void read_numbers(const char *folder, const char *name, long numbers[2])
{
    char text[PATH_MAX + 32];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file || !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        fclose(file);
    char *rest = NULL;
    numbers[0] = strtol(text, &rest, 0);
    numbers[1] = strtol(rest, NULL, 0);
}

static double folder_cores(const char *folder, bool v1)
{
    long quota[2];
    read_numbers(folder, v1 ? "cpu.cfs_quota_us" : "cpu.max", quota);
    if (v1) {
        long period[2];
        read_numbers(folder, "cpu.cfs_period_us", period);
        quota[1] = period[0];
    }
    return quota[0] > 0 && quota[1] > 0 ? (double)quota[0] / (double)quota[1] : INFINITY;
}

static double folder_memory(const char *folder, bool v1)
{
    long bytes[2];
    read_numbers(folder, v1 ? "memory.limit_in_bytes" : "memory.max", bytes);
    return bytes[0] > 0 && bytes[0] < 1L << 62 ? (double)bytes[0] : INFINITY; /* v1 has no "max" */
}

static bool lists(char *controllers, const char *wanted)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

static double tightest_limit(const char *membership, const char *root, const char *controller,
                             double (*limit_in)(const char *folder, bool v1))
{
    FILE *file = fopen(membership, "re");
    if (!file)
        return INFINITY;
    double limit = INFINITY;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) { /* id:controllers:path */
        char *path = line;
        strsep(&path, ":");
        char *controllers = strsep(&path, ":");
        bool v1 = path && controllers[0];
        if (!path || (v1 && !lists(controllers, controller)))
            continue;
        path[strcspn(path, "\n")] = '\0';
        /* Climbing to the root also serves a container, which sees its own group mounted there. */
        for (char *end = strchr(path, '\0'); end; end = strrchr(path, '/')) {
            *end = '\0';
            char folder[PATH_MAX];
            snprintf(folder, sizeof folder, "%s/%s%s", root, v1 ? controller : "", path);
            limit = fmin(limit, limit_in(folder, v1));
        }
    }
    fclose(file);
    return limit;
}

double cgroup_cores(const char *membership, const char *root)
{
    return tightest_limit(membership, root, "cpu", folder_cores);
}

/* libuv 1.44 reads only the root of a v1 tree. */
double cgroup_memory(const char *membership, const char *root)
{
    return tightest_limit(membership, root, "memory", folder_memory);
}

unsigned cpu_cores(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)fmin((double)cores, ceil(cgroup_cores(CGROUP_MEMBERSHIP, CGROUP_ROOT)));
}

enum status cpu_isa(enum isa *out, struct error *err)
{
    const char *cap = getenv("FRACTILE_ISA");
    for (int isa = ISA_COUNT - 1; isa >= 0; isa--) {
        if (!cap || !cap[0] || strcasecmp(cap, isa_names[isa]) == 0) {
            *out = isa_best(isa);
            return STATUS_OK;
        }
    }
    return fail(err, STATUS_INVALID, NULL,
                "FRACTILE_ISA must be scalar, avx2, avx512 or neon, not \"%.40s\"", cap);
}

static void take_value(const char *line, const char *key, char *to, size_t size)
{
    const char *value = strstr(line, ": ");
    if (value && strncmp(line, key, strlen(key)) == 0)
        snprintf(to, size, "%.*s", (int)strcspn(value + 2, "\n"), value + 2);
}

void cpu_describe(struct engine *engine)
{
    struct utsname system;
    uname(&system);
    /* Arm kernels give no model name. */
    snprintf(engine->name, sizeof engine->name, "%s CPU", system.machine);
    engine->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[4096];
    while (fgets(line, sizeof line, file) && line[0] != '\n') {
        take_value(line, "model name", engine->name, sizeof engine->name);
        take_value(line, "vendor_id", engine->vendor, sizeof engine->vendor);
    }
    fclose(file);
}

/* The bus tells of cards whether or not their drivers are loaded. Their order is left out, since it
 * may change at a boot. */
static uint64_t hash_cards(const char *pci_devices)
{
    enum { CLASS_DISPLAY = 0x03, CLASS_ACCELERATOR = 0x12 };
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*", pci_devices);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    uint64_t sum = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        long kind[2], model[2][2];
        read_numbers(found.gl_pathv[i], "class", kind);
        if (kind[0] >> 16 != CLASS_DISPLAY && kind[0] >> 16 != CLASS_ACCELERATOR)
            continue;
        read_numbers(found.gl_pathv[i], "vendor", model[0]);
        read_numbers(found.gl_pathv[i], "device", model[1]);
        sum += XXH3_64bits(model, sizeof model);
    }
    globfree(&found);
    return sum;
}

uint64_t hardware_fingerprint(const char *pci_devices)
{
    struct engine cpu = {0};
    cpu_describe(&cpu);
    char text[256];
    int length = snprintf(text, sizeof text, "%s|%s|%ld", cpu.name, cpu.vendor,
                          sysconf(_SC_NPROCESSORS_CONF));
    return XXH3_64bits_withSeed(text, (size_t)length, hash_cards(pci_devices));
}
