#include "render/files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

bool write_all(int fd, const void *data, size_t size)
{
    ssize_t written = 0;
    for (size_t done = 0; done < size && written >= 0; done += written)
        written = write(fd, (const char *)data + done, size - done);
    return written >= 0;
}

bool write_at(int fd, const void *data, size_t size, uint64_t offset)
{
    ssize_t written = 0;
    for (size_t done = 0; done < size && written >= 0; done += written)
        written = pwrite(fd, (const char *)data + done, size - done, (off_t)(offset + done));
    return written >= 0;
}

bool make_folder(const char *path, mode_t mode)
{
    return mkdir(path, mode) == 0 || errno == EEXIST;
}
