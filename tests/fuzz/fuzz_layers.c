/* The file of --layers, through to its descriptions. */
#include <sys/mman.h>
#include <unistd.h>

#include "server/layers/descriptions.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct manager *manager;
    struct error err;
    if (!manager)
        REQUIRE(manager_create(&(struct manager_options){.threads = 1, .without_opencl = true},
                               &manager, &err) == STATUS_OK);
    int fd = memfd_create("layers", MFD_CLOEXEC);
    REQUIRE(write(fd, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

    struct options options = {.layers = path, .limits.digits = 2000};
    struct layers *layers;
    if (accepted(layers_load(&options, manager, &layers, &err), &err)) {
        free(wmts_text(layers, "http://example.org"));
        for (size_t i = 0; i < layers->count; i++)
            free(dzi_text(&layers->of[i]));
        layers_destroy(layers);
    } else {
        REQUIRE(strstr(err.detail, ", line "));
    }
    close(fd);
    return 0;
}
