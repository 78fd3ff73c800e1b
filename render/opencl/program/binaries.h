/* render/opencl/program/binaries.h: built programs on disk, in a bounded folder that processes may
 * share. It only saves time, so nothing here reports a failure. */
#pragma once
#include <stddef.h>

#include <xxhash.h>

enum { BINARIES_MAX_FILES = 256, BINARIES_MAX_BYTES = 128 << 20 };

/* The caller frees the result. NULL if there is none, or if it is damaged. */
unsigned char *binary_load(const char *folder, XXH128_hash_t key, size_t *size);

/* Makes the folder if need be, and removes the least recently used files past the bounds. */
void binary_store(const char *folder, XXH128_hash_t key, const unsigned char *data, size_t size);
