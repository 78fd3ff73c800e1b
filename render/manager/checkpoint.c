#define XXH_STATIC_LINKING_ONLY /* for the layout of its state */
#include "render/manager/checkpoint.h"

#include <string.h>

struct stored {
    XXH3_state_t checksum;
    uint32_t rows, carry;
    uint64_t iterations;
    uint64_t seal; /* of all before it */
};

uint64_t checkpoint_key(const struct job_params *params)
{
    const struct plan *plan = params->plan;
    XXH128_hash_t samples = plan_samples_key(plan);
    const char *format = params->encoder->name;
    const uint64_t parts[] = {
        samples.low64,
        samples.high64,
        XXH3_64bits(format, strlen(format)),
        output_layout(plan, params->encoder->input).bytes,
        RENDER_VERSION,
        XXH_versionNumber(),
    };
    return XXH3_64bits(parts, sizeof parts);
}

static uint64_t seal_of(const struct stored *stored, uint64_t key)
{
    return XXH3_64bits_withSeed(stored, offsetof(struct stored, seal), key);
}

struct chunk checkpoint_write(const struct progress *progress, uint64_t key)
{
    struct stored stored;
    memset(&stored, 0, sizeof stored);
    XXH3_copyState(&stored.checksum, progress->checksum);
    stored.checksum.extSecret = NULL; /* an address in this process */
    stored.rows = progress->rows;
    stored.carry = progress->carry;
    stored.iterations = progress->iterations;
    stored.seal = seal_of(&stored, key);
    void *data = malloc(sizeof stored);
    if (!data)
        return (struct chunk){0};
    return (struct chunk){.data = memcpy(data, &stored, sizeof stored), .size = sizeof stored};
}

enum status checkpoint_read(struct chunk checkpoint, uint64_t key, struct progress *progress,
                            struct error *err)
{
    struct stored stored;
    if (checkpoint.size == sizeof stored)
        memcpy(&stored, checkpoint.data, sizeof stored);
    if (checkpoint.size != sizeof stored || stored.seal != seal_of(&stored, key))
        return fail(err, STATUS_CONFLICT, NULL,
                    "the saved progress is damaged, or is that of another picture or release");
    stored.checksum.extSecret = progress->checksum->extSecret;
    XXH3_copyState(progress->checksum, &stored.checksum);
    progress->rows = stored.rows;
    progress->carry = stored.carry;
    progress->iterations = stored.iterations;
    return STATUS_OK;
}
