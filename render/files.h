/* render/files.h: system calls on files, made to finish their work. False means that errno is set.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

bool write_all(int fd, const void *data, size_t size);
bool write_at(int fd, const void *data, size_t size, uint64_t offset);

/* True too if the path exists already. */
bool make_folder(const char *path, mode_t mode);
