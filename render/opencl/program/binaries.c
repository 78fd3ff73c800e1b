/* A file is the driver's binary and then a checksum, since a driver may crash on a damaged one. */
#include "render/opencl/program/binaries.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "render/files.h"

#define SUFFIX ".clbin"

static bool make_path(char path[PATH_MAX], const char *folder, XXH128_hash_t key, const char *tail)
{
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%016" PRIx64 SUFFIX "%s", folder, key.high64,
                    key.low64, tail) < PATH_MAX;
}

static unsigned char *read_checked(FILE *file, XXH128_hash_t key, size_t *size)
{
    XXH64_hash_t checksum;
    struct stat info;
    if (fstat(fileno(file), &info) != 0 || info.st_size <= (off_t)sizeof checksum ||
        info.st_size > BINARIES_MAX_BYTES)
        return NULL;
    *size = (size_t)info.st_size - sizeof checksum;
    unsigned char *data = malloc(*size);
    if (data && fread(data, *size, 1, file) == 1 &&
        fread(&checksum, sizeof checksum, 1, file) == 1 &&
        checksum == XXH3_64bits_withSeed(data, *size, key.low64))
        return data;
    free(data);
    return NULL;
}

unsigned char *binary_load(const char *folder, XXH128_hash_t key, size_t *size)
{
    char path[PATH_MAX];
    FILE *file = make_path(path, folder, key, "") ? fopen(path, "rbe") : NULL;
    if (!file)
        return NULL;
    unsigned char *data = read_checked(file, key, size);
    futimens(fileno(file), NULL); /* marks it as recently used */
    fclose(file);
    return data;
}

struct stored {
    const char *name;
    struct stat info;
};

static int newest_first(const void *left, const void *right)
{
    struct timespec a = ((const struct stored *)left)->info.st_mtim;
    struct timespec b = ((const struct stored *)right)->info.st_mtim;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec < b.tv_sec ? 1 : -1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

/* Includes the temporary files that a killed process left. */
static int is_ours(const struct dirent *entry)
{
    return strstr(entry->d_name, SUFFIX) != NULL;
}

static void remove_oldest(int folder, struct dirent *const *entries, size_t count)
{
    struct stored *files = calloc(count, sizeof *files);
    if (!files)
        return;
    for (size_t i = 0; i < count; i++) {
        files[i].name = entries[i]->d_name;
        fstatat(folder, files[i].name, &files[i].info, 0);
    }
    qsort(files, count, sizeof *files, newest_first);
    off_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += files[i].info.st_size;
        if (i >= BINARIES_MAX_FILES || bytes > BINARIES_MAX_BYTES)
            unlinkat(folder, files[i].name, 0);
    }
    free(files);
}

static void trim(const char *path)
{
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, is_ours, NULL);
    if (count > 0)
        remove_oldest(folder, entries, (size_t)count);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    close(folder);
}

/* Private, because the files are code that this process will run. */
static void make_parents(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

void binary_store(const char *folder, XXH128_hash_t key, const unsigned char *data, size_t size)
{
    char path[PATH_MAX], temporary[PATH_MAX];
    if (!make_path(path, folder, key, "") || !make_path(temporary, folder, key, ".XXXXXX"))
        return;
    make_parents(path);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    XXH64_hash_t checksum = XXH3_64bits_withSeed(data, size, key.low64);
    bool written = write_all(file, data, size) && write_all(file, &checksum, sizeof checksum);
    if (close(file) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
    trim(folder);
}
