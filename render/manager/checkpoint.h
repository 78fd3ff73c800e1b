/* render/manager/checkpoint.h: how far a job's output has come, in a form that can be stored. */
#pragma once
#include <xxhash.h>

#include "render/manager/job_params.h"

struct progress {
    uint32_t rows;  /* of pixels */
    uint32_t carry; /* the encoder's */
    uint64_t iterations;
    XXH3_state_t *checksum; /* of those rows */
};

/* Equal for jobs whose output is the same. */
uint64_t checkpoint_key(const struct job_params *params);

/* Empty if memory ran out. */
struct chunk checkpoint_write(const struct progress *progress, uint64_t key);

/* progress->checksum must have been reset. STATUS_CONFLICT: the bytes are damaged, or come from
 * another key. */
MUST_USE enum status checkpoint_read(struct chunk checkpoint, uint64_t key,
                                     struct progress *progress, struct error *err);
