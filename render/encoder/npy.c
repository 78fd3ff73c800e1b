/* NumPy's format, version 1.0: a header in Python's syntax, and then the records as they are. */
#include <stdio.h>
#include <string.h>

#include "render/encoder/encoder.h"
#include "render/records.h"
#include "render/util.h"

static enum status make_head(const struct encoder_params *params, struct chunk *out,
                             struct error *err)
{
    static const char magic[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
    enum { TEXT_AT = sizeof magic + 2, ALIGNMENT = 64, ROOM = 128 + 64 * MEMBER_COUNT };
    char *head = malloc(ROOM);
    if (!head)
        return fail_memory(err);
    char *end = stpcpy(head + TEXT_AT, "{'descr': [");
    for (size_t i = 0; i < params->records.count; i++) {
        const struct member_type *type = &member_types[params->records.members[i]];
        end += sprintf(end, "%s('%s', '%s')", i ? ", " : "", type->name, type->numpy_type);
    }
    end += sprintf(end, "], 'fortran_order': False, 'shape': (%u, %u), }",
                   params->height * params->samples, params->width * params->samples);

    size_t used = (size_t)(end - head), size = roundup(used + 1, ALIGNMENT);
    memset(end, ' ', size - used);
    head[size - 1] = '\n';
    const uint8_t length[] = {(size - TEXT_AT) & 255, (size - TEXT_AT) >> 8};
    memcpy(mempcpy(head, magic, sizeof magic), length, sizeof length);
    *out = (struct chunk){.data = head, .size = size};
    return STATUS_OK;
}

const struct encoder npy_encoder = {
    .name = "npy",
    .media_type = "application/octet-stream",
    .ending = "npy",
    .input = OUTPUT_RECORDS,
    .tiles = true,
    .head = make_head,
};
